find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
find_library(SODIUM_LIBRARY sodium REQUIRED)

firn_layer(protocol USES services LIBRARIES nlohmann_json::nlohmann_json OpenSSL::SSL ZLIB::ZLIB ${SODIUM_LIBRARY})
