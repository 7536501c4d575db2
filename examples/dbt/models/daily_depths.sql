{{ config(materialized='incremental', incremental_strategy='merge', unique_key=['station_id', 'day']) }}

select station_id, day, depth_cm
from {{ ref('stg_readings') }}
{% if is_incremental() %}
-- The last day is read again, as its readings may have been corrected.
where day >= (select max(day) from {{ this }})
{% endif %}
