find_package(BZip2 REQUIRED)
find_package(ICU REQUIRED COMPONENTS i18n uc)
find_package(OpenSSL REQUIRED)
find_package(re2 CONFIG REQUIRED)
find_package(Snappy CONFIG REQUIRED)
find_package(utf8proc CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd CONFIG REQUIRED)

firn_layer(expr PER_ROW USES data LIBRARIES ICU::i18n ICU::uc OpenSSL::Crypto re2::re2 utf8proc::utf8proc
                                            BZip2::BZip2 Snappy::snappy ZLIB::ZLIB zstd::libzstd_shared)
