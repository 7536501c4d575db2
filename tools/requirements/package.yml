# For `./dev package`. Cached apart from the toolchain.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - patchelf=0.19.2
