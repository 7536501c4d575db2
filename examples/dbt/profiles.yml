firn:
  target: local
  outputs:
    local:
      type: snowflake
      account: firn
      host: "{{ env_var('FIRN_HOST', '127.0.0.1') }}"
      port: "{{ env_var('FIRN_PORT', '8085') | as_number }}"
      protocol: http
      user: admin
      password: "{{ env_var('FIRN_PASSWORD') }}"
      database: "{{ env_var('FIRN_DATABASE', 'analytics') }}"
      schema: snow
      warehouse: compute_wh
      threads: 4
