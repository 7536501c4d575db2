# Builds and lints the console. Cached apart from the toolchain.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nodejs=24.16.0
