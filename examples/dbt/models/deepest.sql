{{ config(materialized='dynamic_table', target_lag='1 minute', snowflake_warehouse=target.warehouse) }}

select s.name, max(d.depth_cm) as depth_cm
from {{ ref('daily_depths') }} d
join {{ ref('stations') }} s on s.id = d.station_id
group by s.name
