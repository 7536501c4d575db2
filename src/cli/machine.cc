#include "cli/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "cli/local_file.h"

namespace firn {
namespace {

constexpr std::string_view kCgroupRoot = "/sys/fs/cgroup";

std::string ReadIfPresent(const std::string& path) {
  return access(path.c_str(), R_OK) == 0 ? ReadAll(OpenLocalFile(path)) : "";
}

/// The folders of this process's version 2 cgroup and of those above it, whose limits all apply.
std::vector<std::string> CgroupFolders() {
  constexpr std::string_view kMark = "\n0::";
  std::vector<std::string> folders = {std::string(kCgroupRoot)};
  const std::string lines = '\n' + ReadIfPresent("/proc/self/cgroup");
  const size_t mark = lines.find(kMark);
  if (mark == std::string::npos) return folders;
  std::string path = lines.substr(mark + kMark.size());
  for (path = path.substr(0, path.find('\n')); path.starts_with('/'); path.resize(path.rfind('/'))) {
    folders.push_back(folders.front() + path);
  }
  return folders;
}

/// 0 for text that sets no limit: empty, "max" or "-1".
uint64_t Limit(const std::string& text) { return std::max(0LL, std::strtoll(text.c_str(), nullptr, 10)); }

}  // namespace

size_t DefaultThreads() {
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  uint64_t threads = known ? CPU_COUNT(&allowed) : std::max(1L, sysconf(_SC_NPROCESSORS_ONLN));
  const auto apply = [&](uint64_t quota, uint64_t period) {
    if (quota > 0 && period > 0) threads = std::min(threads, (quota + period - 1) / period);
  };
  for (const std::string& folder : CgroupFolders()) {
    const std::string both = ReadIfPresent(folder + "/cpu.max");
    apply(Limit(both), Limit(both.substr(both.find(' ') + 1)));
  }
  const std::string version_1 = std::string(kCgroupRoot) + "/cpu/cpu.cfs_";
  apply(Limit(ReadIfPresent(version_1 + "quota_us")), Limit(ReadIfPresent(version_1 + "period_us")));
  return threads;
}

size_t DefaultMemoryBytes() {
  uint64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const auto apply = [&](const std::string& file) {
    if (const uint64_t limit = Limit(ReadIfPresent(file))) bytes = std::min(bytes, limit);
  };
  for (const std::string& folder : CgroupFolders()) apply(folder + "/memory.max");
  apply(std::string(kCgroupRoot) + "/memory/memory.limit_in_bytes");
  return bytes - (bytes / 5);
}

}  // namespace firn
