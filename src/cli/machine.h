#pragma once

#include <cstddef>

/// What this process may use of its machine, within the limits of its cgroup.
namespace firn {

size_t DefaultThreads();
/// Leaves a fifth for what the memory budget does not count.
size_t DefaultMemoryBytes();

}  // namespace firn
