cmake_minimum_required(VERSION 3.30)
project(firn VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(FIRN_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -Wno-psabi)
if(FIRN_SANITIZE)
  add_compile_options(-fsanitize=${FIRN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${FIRN_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(GTest CONFIG REQUIRED)
enable_testing()

include(cmake/layers.cmake)
foreach(layer base data expr storage results plan engine warehouse sql catalog compiler services protocol cli)
  add_subdirectory(src/${layer})
endforeach()
