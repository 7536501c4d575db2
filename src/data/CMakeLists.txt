find_package(hwy CONFIG REQUIRED)
find_package(FastFloat CONFIG REQUIRED)

firn_layer(data PER_ROW USES base LIBRARIES hwy::hwy FastFloat::fast_float)
