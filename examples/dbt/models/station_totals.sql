{{ config(materialized='table') }}

select station_id, count(*) as days, avg(depth_cm) as mean_depth_cm
from {{ ref('daily_depths') }}
group by station_id
