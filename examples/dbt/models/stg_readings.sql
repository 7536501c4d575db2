select station_id, day, depth_cm
from {{ ref('readings') }}
where depth_cm is not null
