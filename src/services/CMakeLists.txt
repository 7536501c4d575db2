find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(re2 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_library(SODIUM_LIBRARY sodium REQUIRED)

firn_layer(services USES compiler warehouse
  LIBRARIES ${SODIUM_LIBRARY} CURL::libcurl OpenSSL::Crypto re2::re2 nlohmann_json::nlohmann_json)
target_compile_definitions(firn_services PRIVATE FIRN_VERSION="${PROJECT_VERSION}")

find_package(SQLite3 REQUIRED)
target_link_libraries(services_test PRIVATE SQLite3::SQLite3)
