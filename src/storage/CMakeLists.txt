find_package(Arrow CONFIG REQUIRED)
find_package(Parquet CONFIG REQUIRED)
find_package(AWSSDK CONFIG REQUIRED COMPONENTS s3)
find_package(hwy CONFIG REQUIRED)
find_package(Iconv REQUIRED)
find_package(OpenSSL REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

firn_layer(storage PER_ROW USES data LIBRARIES Parquet::parquet_shared Arrow::arrow_shared hwy::hwy Iconv::Iconv OpenSSL::Crypto ${XXHASH_LIBRARY})
# The SDK's many definitions reach only the file that needs them.
target_link_libraries(firn_storage PRIVATE $<LINK_ONLY:aws-cpp-sdk-s3> $<LINK_ONLY:aws-cpp-sdk-core>)
set_source_files_properties(s3/bucket.cc PROPERTIES COMPILE_DEFINITIONS
                            "$<TARGET_PROPERTY:aws-cpp-sdk-core,INTERFACE_COMPILE_DEFINITIONS>")
