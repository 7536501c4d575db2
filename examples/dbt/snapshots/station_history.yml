snapshots:
  - name: station_history
    relation: ref('stations')
    config:
      unique_key: id
      strategy: check
      check_cols: all
