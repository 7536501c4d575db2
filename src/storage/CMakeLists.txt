find_package(Arrow CONFIG REQUIRED)
find_package(Parquet CONFIG REQUIRED)

firn_layer(storage PER_ROW USES data LIBRARIES Parquet::parquet_shared Arrow::arrow_shared)
