find_package(OpenSSL REQUIRED)
find_package(re2 CONFIG REQUIRED)
find_package(utf8proc CONFIG REQUIRED)

firn_layer(expr PER_ROW USES data LIBRARIES OpenSSL::Crypto re2::re2 utf8proc::utf8proc)
