# The pinned toolchain. `./dev` installs it into the user's cache folder, keyed by this file's content.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Build and lint
  - gxx=15.3.0
  - sysroot_linux-64=2.34
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - mold=2.40.4
  - clang-tools=22.1.0
  - clang-22=22.1.0
  - python=3.12
  - pip
  - ruff=0.16.9
  - shellcheck=0.11.0
  # Libraries
  - libarrow=23.0.1
  - libparquet=23.0.1
  - libarrow-flight=23.0.1
  - aws-sdk-cpp=1.11.747
  - libhwy=1.4.0
  - libsqlite=3.54.1
  - libpq=18.6
  - libboost-headers=1.91.0
  - openssl=3.6.5
  - libsodium=1.0.22
  - simdjson=4.6.11
  - nlohmann_json=3.12.0
  - re2=2025.11.05
  - libutf8proc=2.11.3
  - fast_float=8.1.0
  - mimalloc=3.2.7
  - xxhash=0.8.3
  - fmt=12.1.0
  - spdlog=1.17.0
  - cli11=2.7.2
  - libedit=3.1.20260512
  - zlib=1.3.2
  - icu=78.3
  - snappy=1.2.2
  - zstd=1.5.7
  - bzip2=1.0.8
  - tzdata=2026c
  - gtest=1.18.0
  # Servers for tests
  - minio-server=2025.01.20.14.49.07
  - postgresql=18.6
