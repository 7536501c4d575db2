find_package(Arrow CONFIG REQUIRED)

firn_layer(results PER_ROW USES storage LIBRARIES Arrow::arrow_shared)
