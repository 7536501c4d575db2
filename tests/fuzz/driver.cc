// Connects a target to libFuzzer.

#include "fuzz/driver.h"

#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/error_codes.h"
#include "fuzz/target.h"

bool firn::fuzz::Check(std::string_view input) {
  try {
    Run(input);
    return true;
  } catch (...) {
    const Error error = CurrentError();
    if (error.code() != errors::kInternal.code) return false;
    fmt::println(stderr, "{}\nfor the input {:?}", error.what(), input);
    std::abort();
  }
}

/// Adds the seeds to the corpus, which is the first argument if that is a folder.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  if (*count < 2 || !std::filesystem::is_directory((*arguments)[1])) return 0;
  size_t number = 0;
  for (const std::string& seed : firn::fuzz::Seeds())
    std::ofstream(fmt::format("{}/seed-{}", (*arguments)[1], ++number)) << seed;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  firn::fuzz::Check({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
