# Snow depths, from seeds to a dynamic table. See docs/clients.md.
name: snow
profile: firn

flags:
  send_anonymous_usage_stats: false

models:
  snow:
    +persist_docs:
      relation: true
      columns: true
