select * from {{ ref('daily_depths') }} where depth_cm < 0
