find_package(fmt CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

firn_layer(base PER_ROW LIBRARIES spdlog::spdlog)
target_link_libraries(firn_base PUBLIC fmt::fmt Threads::Threads)
