#include "engine/spill/spill_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <optional>
#include <utility>

#include "base/error_codes.h"
#include "base/log.h"
#include "base/uuid.h"
#include "data/vector_codec.h"
#include "engine/execution.h"
#include "storage/checksum.h"
#include "storage/object_store.h"

namespace firn {
namespace {

/// Left free, so that a query that spills does not fail the commits of others.
constexpr uint64_t kDiskReserve = uint64_t{256} << 20;

int OpenNameless(const std::string& folder) {
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (descriptor >= 0) return descriptor;
  // Not every file system has O_TMPFILE.
  std::string path = folder + "/spill.XXXXXX";
  const int named = mkostemp(path.data(), O_CLOEXEC);
  if (named >= 0) unlink(path.c_str());
  return named;
}

bool HasRoom(int descriptor, size_t bytes) {
  struct statvfs disk{};
  return fstatvfs(descriptor, &disk) == 0 && disk.f_bavail * disk.f_frsize >= kDiskReserve + bytes;
}

}  // namespace

SpillFile::SpillFile(uint32_t node, Execution& execution)
    : store_(execution.resources.store),
      counters_(execution.profile.Of(node).front()),
      folder_(execution.resources.spill_folder),
      name_(Uuid::Random().ToString()),
      disk_limit_(std::stoll(std::string(execution.settings().Get("TEST_SPILL_DISK_BYTES", "-1")))) {}

SpillFile::~SpillFile() {
  if (descriptor_ >= 0) close(descriptor_);
  try {
    for (const uint64_t offset : remote_) store_.Delete(KeyOf(offset));
  } catch (const Error& error) {
    Log(LogLevel::kWarning, fmt::format("Spilled rows are left for upkeep to remove. {}", error.what()));
  }
}

std::string SpillFile::KeyOf(uint64_t offset) const {
  return fmt::format("{}{}.{}", kSpillPrefix, name_, offset);
}

SpillBlock SpillFile::Write(const Batch& batch) {
  const std::string sealed = Seal(EncodeBatch(batch), name_);
  SpillBlock block{end_.fetch_add(sealed.size()), sealed.size(), batch.rows, batch.ByteSize()};
  block.is_remote = !WriteLocally(block.offset, sealed);
  if (block.is_remote) {
    store_.Put(KeyOf(block.offset), sealed);
    const std::scoped_lock lock(mutex_);
    remote_.push_back(block.offset);
  }
  std::atomic_ref(block.is_remote ? counters_.bytes_spilled_remote : counters_.bytes_spilled_local) +=
      sealed.size();
  return block;
}

bool SpillFile::WriteLocally(uint64_t offset, std::string_view bytes) {
  std::call_once(opened_, [&] { descriptor_ = folder_.empty() ? -1 : OpenNameless(folder_); });
  if (descriptor_ < 0 || offset + bytes.size() > disk_limit_ || !HasRoom(descriptor_, bytes.size()))
    return false;
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    bytes.remove_prefix(written);
    offset += written;
  }
  return true;
}

/// A short read shows as a wrong checksum.
std::string SpillFile::ReadLocally(const SpillBlock& block) const {
  std::string bytes;
  bytes.resize_and_overwrite(block.stored_bytes, [&](char* data, size_t) {
    size_t done = 0;
    while (done < block.stored_bytes) {
      const ssize_t count =
          pread(descriptor_, data + done, block.stored_bytes - done, static_cast<off_t>(block.offset + done));
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) break;
      done += count;
    }
    return done;
  });
  return bytes;
}

Batch SpillFile::Read(const SpillBlock& block) const {
  const std::optional<std::string> bytes =
      Unseal(block.is_remote ? store_.ReadAll(KeyOf(block.offset)) : ReadLocally(block), name_);
  if (!bytes) {
    throw Error(errors::kCorrupt, fmt::format("Rows that were spilled to {} came back damaged.",
                                              block.is_remote ? KeyOf(block.offset) : folder_));
  }
  return DecodeBatch(*bytes);
}

size_t SpilledRows::rows() const {
  size_t sum = 0;
  for (const SpillBlock& block : blocks) sum += block.rows;
  return sum;
}

size_t SpilledRows::bytes() const {
  size_t sum = 0;
  for (const SpillBlock& block : blocks) sum += block.bytes;
  return sum;
}

}  // namespace firn
