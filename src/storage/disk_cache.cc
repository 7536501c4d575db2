#include "storage/disk_cache.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/log.h"
#include "base/uuid.h"
#include "storage/checksum.h"

namespace firn {
namespace {

constexpr std::string_view kEntrySuffix = ".entry";
constexpr std::string_view kDraftSuffix = ".draft";
constexpr uint64_t kBlockBytes = 4096;

uint64_t SpaceFor(uint64_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes; }

}  // namespace

DiskCache::DiskCache(std::string folder, uint64_t limit, FileSystem& files)
    : folder_(std::move(folder)), limit_(limit), files_(files) {
  files_.MakeFolders(folder_);
  std::vector<std::pair<std::string, FileStatus>> found;
  for (const std::string& file : files_.ListFolder(folder_)) {
    const std::string path = fmt::format("{}/{}", folder_, file);
    if (file.ends_with(kDraftSuffix)) Discard(path);
    if (!file.ends_with(kEntrySuffix)) continue;
    if (const std::optional<FileStatus> status = files_.Status(path)) {
      found.emplace_back(file.substr(0, file.size() - kEntrySuffix.size()), *status);
    }
  }
  std::ranges::sort(found, {}, [](const auto& entry) { return entry.second.modified; });
  for (const auto& [name, status] : found) Admit(name, status.size);
}

bool DiskCache::Has(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return entries_.Find(name) != nullptr;
}

std::optional<std::string> DiskCache::Get(const std::string& name) {
  if (!Has(name)) return std::nullopt;
  const std::string path = PathOf(name);
  try {
    if (const std::unique_ptr<ReadableFile> file = files_.Open(path)) {
      if (std::optional<std::string> bytes = Unseal(file->Read(0, file->size()), name)) {
        files_.Touch(path);
        return bytes;
      }
    }
  } catch (const Error& error) {
    ReportOnce(error);
  }
  const std::scoped_lock lock(mutex_);
  entries_.Erase(name);
  Discard(path);
  return std::nullopt;
}

void DiskCache::Put(const std::string& name, std::string bytes) {
  const std::string sealed = Seal(std::move(bytes), name);
  if (SpaceFor(sealed.size()) > limit_) return;
  const std::string draft = fmt::format("{}/{}{}", folder_, Uuid::Random().ToString(), kDraftSuffix);
  try {
    files_.Create(draft)->Append(sealed);
    if (files_.Move(draft, PathOf(name), /*replace=*/true) == FileSystem::Moved::kYes)
      Admit(name, sealed.size());
  } catch (const Error& error) {
    ReportOnce(error);
    Discard(draft);
  }
}

std::string DiskCache::PathOf(const std::string& name) const {
  return fmt::format("{}/{}{}", folder_, name, kEntrySuffix);
}

void DiskCache::Admit(const std::string& name, uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  entries_.Erase(name);
  entries_.Insert(name, {}, SpaceFor(bytes));
  while (entries_.bytes() > limit_) Discard(PathOf(entries_.TakeOldest().key));
}

void DiskCache::Discard(const std::string& path) {
  try {
    files_.Remove(path);
  } catch (const Error& error) {
    ReportOnce(error);
  }
}

void DiskCache::ReportOnce(const Error& error) {
  if (reported_.exchange(true)) return;
  Log(LogLevel::kWarning,
      fmt::format("The disk cache is failing, so queries may be slower. {}", error.what()));
}

}  // namespace firn
