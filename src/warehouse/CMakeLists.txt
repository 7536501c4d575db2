find_package(Arrow CONFIG REQUIRED)
find_package(ArrowFlight CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)

firn_layer(warehouse USES engine LIBRARIES ArrowFlight::arrow_flight_shared OpenSSL::Crypto)
