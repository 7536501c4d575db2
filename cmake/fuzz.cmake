# The toolchain of the preset `fuzz`: clang over GCC's standard library. tools/fuzz.py sets both variables.
set(toolchain $ENV{CMAKE_PREFIX_PATH})
set(triple x86_64-conda-linux-gnu)

set(CMAKE_CXX_COMPILER ${toolchain}/bin/clang++-22)
set(CMAKE_CXX_FLAGS_INIT "--target=${triple} --gcc-toolchain=${toolchain} --sysroot=${toolchain}/${triple}/sysroot")
# Warnings are GCC's to give. One SIMD target is enough, and much quicker to compile.
string(APPEND CMAKE_CXX_FLAGS_INIT " -w -isystem ${toolchain}/include -DHWY_COMPILE_ONLY_STATIC")
set(CMAKE_EXE_LINKER_FLAGS_INIT
    "-resource-dir=$ENV{FIRN_CLANG_RUNTIME} -L${toolchain}/lib -Wl,-rpath,${toolchain}/lib")
