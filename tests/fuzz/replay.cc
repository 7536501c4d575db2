// Runs a target on its seeds, as a test that needs no libFuzzer.

#include <fmt/format.h>

#include "fuzz/driver.h"
#include "fuzz/target.h"

int main() {
  size_t accepted = 0;
  const std::vector<std::string> seeds = firn::fuzz::Seeds();
  for (const std::string& seed : seeds) accepted += firn::fuzz::Check(seed) ? 1 : 0;
  fmt::println("{} of {} seeds were accepted", accepted, seeds.size());
  // A target that refuses everything explores nothing.
  return accepted > 0 ? 0 : 1;
}
