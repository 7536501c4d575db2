models:
  - name: stg_readings
    description: Readings that have a depth.
  - name: daily_depths
    description: One row for each station and day.
    columns:
      - name: station_id
        data_tests:
          - not_null
          - relationships:
              arguments:
                to: ref('stations')
                field: id
      - name: depth_cm
        description: Snow on the ground that morning.
  - name: station_totals
    columns:
      - name: station_id
        data_tests: [unique]
