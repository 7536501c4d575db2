# Compiles the sources of each folder in groups of about eight, which reads their shared headers once. A
# file's name chooses its group, so that a new file seldom changes another group.
function(firn_compile_in_groups target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET source STEM stem)
    file(GLOB neighbours ${folder}/*.cc)
    list(LENGTH neighbours count)
    string(MD5 digest ${stem})
    string(SUBSTRING ${digest} 0 6 digest)
    math(EXPR group "0x${digest} % ((${count} + 9) / 10)")
    cmake_path(GET folder FILENAME name)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name}_${group})
  endforeach()
endfunction()

# firn_layer(<name> [PER_ROW] [USES <layer>...] [LIBRARIES <target>...])
#
# Builds the sources under src/<name> as the library firn_<name>, and those under tests/unit/<name> as
# the program <name>_test. Only PER_ROW layers, which touch every row, are worth a full optimizer's time.
function(firn_layer name)
  cmake_parse_arguments(LAYER "PER_ROW" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  list(TRANSFORM LAYER_USES PREPEND firn_)

  add_library(firn_${name} STATIC ${sources})
  target_include_directories(firn_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(firn_${name} PUBLIC ${LAYER_USES} PRIVATE ${LAYER_LIBRARIES})
  if(LAYER_PER_ROW AND NOT FIRN_SANITIZE)
    target_compile_options(firn_${name} PRIVATE -O2 -fvect-cost-model=dynamic)
  elseif(NOT FIRN_FUZZ)
    target_compile_options(firn_${name} PRIVATE -O1)
  endif()

  if(NOT LAYER_PER_ROW)
    firn_compile_in_groups(firn_${name} ${sources})
  endif()

  file(GLOB_RECURSE tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/unit/${name}/*.cc)
  if(tests)
    add_executable(${name}_test ${tests})
    target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
    target_link_libraries(${name}_test PRIVATE firn_${name} ${LAYER_LIBRARIES} GTest::gtest_main)
    set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  endif()
endfunction()
