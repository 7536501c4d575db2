# The runtimes of libFuzzer and the sanitizers, for the toolchain's clang. Cached apart from the toolchain.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - compiler-rt22_linux-64=22.1.0
