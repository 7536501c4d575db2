find_package(SQLite3 REQUIRED)
find_package(PostgreSQL REQUIRED)

firn_layer(catalog USES data LIBRARIES SQLite3::SQLite3 PostgreSQL::PostgreSQL)
