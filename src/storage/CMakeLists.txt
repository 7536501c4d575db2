find_package(Arrow CONFIG REQUIRED)
find_package(Parquet CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(Iconv REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

firn_layer(storage PER_ROW USES data LIBRARIES Parquet::parquet_shared Arrow::arrow_shared hwy::hwy Iconv::Iconv ${XXHASH_LIBRARY})
