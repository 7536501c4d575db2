find_library(SODIUM_LIBRARY sodium REQUIRED)

firn_layer(services USES compiler warehouse LIBRARIES ${SODIUM_LIBRARY})
target_compile_definitions(firn_services PRIVATE FIRN_VERSION="${PROJECT_VERSION}")
