#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <shared_mutex>

#include "base/clock.h"
#include "base/error_codes.h"
#include "base/log.h"
#include "base/uuid.h"
#include "storage/object_store.h"

namespace firn {
namespace {

/// Holds the objects being written. It lies inside the root, so that publishing one is a rename.
constexpr std::string_view kUploadsFolder = ".uploads";

/// All before the last '/'.
std::string_view ParentOf(std::string_view key) {
  const size_t slash = key.rfind('/');
  return key.substr(0, slash == std::string_view::npos ? 0 : slash);
}

bool IsAnUpload(std::string_view key) { return key.substr(0, key.find('/')) == kUploadsFolder; }

class LocalStore final : public ObjectStore {
 public:
  LocalStore(std::string folder, FileSystem& files) : root_(std::move(folder)), files_(files) {
    FIRN_CHECK(!root_.empty());
    while (root_.size() > 1 && root_.ends_with('/')) root_.pop_back();
    MakeDurableFolder(root_);
    const std::string uploads = Join(kUploadsFolder);
    files_.MakeFolders(uploads);
    // A recent upload may be another process's, and still growing.
    const int64_t abandoned_before = Clock().Now() - kNanosPerDay;
    for (const std::string& name : files_.ListFolder(uploads)) {
      const std::string path = fmt::format("{}/{}", uploads, name);
      const std::optional<FileStatus> status = files_.Status(path);
      if (status && status->modified < abandoned_before) files_.Remove(path);
    }
  }

  std::vector<std::string> ReadRanges(std::string_view key, std::span<const ByteRange> ranges) override {
    const std::unique_ptr<ReadableFile> file = OpenObject(key);
    const uint64_t size = file->size();
    std::vector<std::string> parts;
    for (const ByteRange& range : ranges) {
      const bool inside = range.offset <= size && range.length <= size - range.offset;
      if (!inside || parts.emplace_back(file->Read(range.offset, range.length)).size() != range.length) {
        throw Error(errors::kCorrupt,
                    fmt::format("Object '{}' is cut short: it has {} bytes, and {} are needed.", Join(key),
                                size, range.offset + range.length));
      }
    }
    return parts;
  }

  std::string ReadAll(std::string_view key) override {
    const std::unique_ptr<ReadableFile> file = OpenObject(key);
    return file->Read(0, file->size());
  }

  void Put(std::string_view key, std::string_view bytes) override {
    LocalUpload upload(*this, key);
    upload.Append(bytes);
    upload.Finish();
  }

  std::unique_ptr<Upload> StartUpload(std::string_view key) override {
    return std::make_unique<LocalUpload>(*this, key);
  }

  bool CreateIfAbsent(std::string_view key, std::string_view bytes) override {
    LocalUpload upload(*this, key);
    upload.Append(bytes);
    return upload.Publish(/*replace=*/false);
  }

  std::optional<ObjectInfo> Head(std::string_view key) override {
    const std::optional<FileStatus> status = files_.Status(PathOf(key));
    if (!status || status->is_folder) return std::nullopt;
    return ObjectInfo{std::string(key), status->size, status->modified};
  }

  std::vector<ObjectInfo> List(std::string_view prefix) override {
    const std::string_view folder = ParentOf(prefix);
    if (prefix.contains('/')) CheckObjectKey(folder);
    std::vector<ObjectInfo> objects;
    Collect(folder, prefix, objects);
    std::ranges::sort(objects, {}, &ObjectInfo::key);
    return objects;
  }

  void Delete(std::string_view key) override {
    if (!Head(key)) return;
    const std::unique_lock lock(folders_mutex_);
    files_.Remove(Join(key));
    std::string_view folder = ParentOf(key);
    while (!folder.empty() && (files_.RemoveFolderIfEmpty(Join(folder)) || !files_.Status(Join(folder)))) {
      folder = ParentOf(folder);
    }
    files_.SyncFolder(Join(folder));
  }

 private:
  class LocalUpload final : public Upload {
   public:
    LocalUpload(LocalStore& store, std::string_view key)
        : store_(store),
          key_(key),
          path_(store.PathOf(key)),
          draft_(fmt::format("{}/{}", store.Join(kUploadsFolder), Uuid::Random().ToString())) {
      NamingObject([&] { file_ = store_.files_.Create(draft_); });
    }
    LocalUpload(const LocalUpload&) = delete;
    LocalUpload& operator=(const LocalUpload&) = delete;
    ~LocalUpload() override {
      try {
        if (!published_) store_.files_.Remove(draft_);
      } catch (const Error& error) {
        Log(LogLevel::kWarning, error.what());
      }
    }

    void Append(std::string_view bytes) override {
      NamingObject([&] { file_->Append(bytes); });
    }
    void Finish() override { Publish(/*replace=*/true); }

    bool Publish(bool replace) {
      NamingObject([&] {
        file_->Sync();
        published_ = store_.MoveIntoPlace(draft_, key_, replace);
      });
      return published_;
    }

   private:
    template <class Step>
    void NamingObject(const Step& step) {
      FIRN_CHECK(!failed_ && !published_);
      try {
        step();
      } catch (const Error& error) {
        failed_ = true;
        throw Error(error.kind(), fmt::format("Object '{}' was not written. {}", path_, error.detail()));
      }
    }

    LocalStore& store_;
    std::string key_;
    std::string path_;
    std::string draft_;
    std::unique_ptr<WritableFile> file_;
    bool failed_ = false;
    bool published_ = false;
  };

  std::string Join(std::string_view relative) const {
    return relative.empty() ? root_ : fmt::format("{}/{}", root_, relative);
  }

  std::string PathOf(std::string_view key) const {
    CheckObjectKey(key);
    if (IsAnUpload(key))
      throw Error(errors::kInvalidArgument, fmt::format("The path '{}' is reserved.", key));
    return Join(key);
  }

  void MakeDurableFolder(const std::string& path) {
    if (files_.Status(path)) return;
    std::string parent(ParentOf(path));
    if (parent.empty()) parent = path.starts_with('/') ? "/" : ".";
    if (parent != path) MakeDurableFolder(parent);
    files_.MakeFolders(path);
    files_.SyncFolder(parent);
  }

  std::unique_ptr<ReadableFile> OpenObject(std::string_view key) {
    std::unique_ptr<ReadableFile> file = files_.Open(PathOf(key));
    if (!file) throw Error(errors::kIo, fmt::format("Object '{}' does not exist.", Join(key)));
    return file;
  }

  bool MoveIntoPlace(const std::string& draft, std::string_view key, bool replace) {
    using enum FileSystem::Moved;
    const std::shared_lock lock(folders_mutex_);
    FileSystem::Moved moved = files_.Move(draft, Join(key), replace);
    // More than once, because another process may remove the folder while it is still empty.
    for (int attempt = 0; attempt < 3 && moved == kPathMissing; ++attempt) {
      files_.MakeFolders(Join(ParentOf(key)));
      moved = files_.Move(draft, Join(key), replace);
    }
    if (moved == kPathMissing) throw Error(errors::kIo, "Its folder or its temporary file has been removed.");
    if (moved == kTargetExists && !Head(key)) throw Error(errors::kIo, "A folder has that name.");
    // Every level, since whoever made one of these folders may not have synced its parent yet.
    do {
      key = ParentOf(key);
      files_.SyncFolder(Join(key));
    } while (!key.empty());
    return moved == kYes;
  }

  void Collect(std::string_view folder, std::string_view prefix, std::vector<ObjectInfo>& objects) {
    for (const std::string& name : files_.ListFolder(Join(folder))) {
      std::string key = folder.empty() ? name : fmt::format("{}/{}", folder, name);
      if (!key.starts_with(prefix) || IsAnUpload(key)) continue;
      const std::optional<FileStatus> status = files_.Status(Join(key));
      if (!status) continue;
      if (status->is_folder) {
        Collect(key, prefix, objects);
      } else {
        objects.push_back({std::move(key), status->size, status->modified});
      }
    }
  }

  std::string root_;
  FileSystem& files_;
  std::shared_mutex folders_mutex_;  // Held alone to remove empty folders, and shared to fill them.
};

}  // namespace

std::unique_ptr<ObjectStore> OpenLocalStore(const std::string& folder, FileSystem& files) {
  return std::make_unique<LocalStore>(folder, files);
}

}  // namespace firn
