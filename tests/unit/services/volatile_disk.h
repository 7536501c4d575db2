#pragma once

#include <sqlite3.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "base/file_system.h"

namespace firn {

/// Passes the calls of the object store and of SQLite on to a real folder, and tracks what a loss of power
/// would leave of it: the bytes that were synced, under the names that were. One may exist at a time.
class VolatileDisk final : public FileSystem {
 public:
  /// Paths beneath the root, with their bytes.
  using Image = std::map<std::string, std::string>;

  /// `root` is an empty folder. `on_sync` is given what survives a cut just after each sync, one call at a
  /// time.
  VolatileDisk(std::string root, std::function<void(Image)> on_sync)
      : root_(std::move(root)),
        on_sync_(std::move(on_sync)),
        real_vfs_(sqlite3_vfs_find(nullptr)),
        vfs_(*real_vfs_) {
    current = this;
    vfs_.zName = "volatile";
    vfs_.xOpen = OpenForSqlite;
    vfs_.xDelete = DeleteForSqlite;
    sqlite3_vfs_register(&vfs_, /*makeDflt=*/1);
  }
  ~VolatileDisk() override {
    sqlite3_vfs_unregister(&vfs_);
    sqlite3_vfs_register(real_vfs_, /*makeDflt=*/1);
  }

  static void Unpack(const Image& image, const std::string& folder) {
    for (const auto& [path, bytes] : image) {
      std::filesystem::create_directories(std::filesystem::path(folder + path).parent_path());
      std::ofstream(folder + path, std::ios::binary) << bytes;
    }
  }

  std::unique_ptr<WritableFile> Create(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    return std::make_unique<File>(*this, Local().Create(path), NodeAt(path));
  }
  Moved Move(const std::string& from, const std::string& to, bool replace) override {
    const std::scoped_lock lock(mutex_);
    const Moved moved = Local().Move(from, to, replace);
    if (moved == Moved::kYes) nodes_[to] = nodes_.extract(from).mapped();
    return moved;
  }
  void Remove(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    Local().Remove(path);
    nodes_.erase(path);
  }
  bool RemoveFolderIfEmpty(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    const bool removed = Local().RemoveFolderIfEmpty(path);
    if (removed) nodes_.erase(path);
    return removed;
  }
  void SyncFolder(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    SyncNames(std::filesystem::canonical(path));
    Report();
  }

  std::unique_ptr<ReadableFile> Open(const std::string& path) override { return Local().Open(path); }
  std::optional<FileStatus> Status(const std::string& path) override { return Local().Status(path); }
  void Touch(const std::string& path) override { Local().Touch(path); }
  void MakeFolders(const std::string& path) override { Local().MakeFolders(path); }
  std::vector<std::string> ListFolder(const std::string& path) override { return Local().ListFolder(path); }

 private:
  struct Node {
    std::string written;
    std::optional<std::string> synced;
    std::map<std::string, std::shared_ptr<Node>> synced_names;
    bool is_folder = false;
  };

  struct File final : WritableFile {
    File(VolatileDisk& disk, std::unique_ptr<WritableFile> real, std::shared_ptr<Node> node)
        : disk(disk), real(std::move(real)), node(std::move(node)) {}
    void Append(std::string_view bytes) override {
      real->Append(bytes);
      node->written += bytes;
    }
    void Sync() override {
      const std::scoped_lock lock(disk.mutex_);
      node->synced = node->written;
    }

    VolatileDisk& disk;
    std::unique_ptr<WritableFile> real;
    std::shared_ptr<Node> node;
  };

  struct SqliteFile {
    sqlite3_io_methods methods;
    std::string path;
    /// SQLite's own layer syncs the folder with the first sync of a journal that it may have made.
    bool syncs_folder = false;
  };

  static int OpenForSqlite(sqlite3_vfs* /*vfs*/, const char* path, sqlite3_file* file, int flags,
                           int* out_flags) {
    const int status = current->real_vfs_->xOpen(current->real_vfs_, path, file, flags, out_flags);
    if (status != SQLITE_OK || path == nullptr) return status;
    const std::scoped_lock lock(current->mutex_);
    SqliteFile& watched = current->sqlite_files_[file];
    watched = {*file->pMethods, path, (flags & (SQLITE_OPEN_MAIN_JOURNAL | SQLITE_OPEN_WAL)) != 0};
    watched.methods.xSync = SyncForSqlite;
    file->pMethods = &watched.methods;
    return status;
  }

  static int SyncForSqlite(sqlite3_file* file, int /*flags*/) {
    const std::scoped_lock lock(current->mutex_);
    SqliteFile& watched = current->sqlite_files_.at(file);
    sqlite3_int64 size = 0;
    watched.methods.xFileSize(file, &size);
    std::string bytes(size, '\0');
    const int status = watched.methods.xRead(file, bytes.data(), static_cast<int>(size), 0);
    current->NodeAt(watched.path)->synced = std::move(bytes);
    if (std::exchange(watched.syncs_folder, false))
      current->SyncNames(std::filesystem::path(watched.path).parent_path());
    current->Report();
    return status;
  }

  static int DeleteForSqlite(sqlite3_vfs* /*vfs*/, const char* path, int sync_folder) {
    const std::scoped_lock lock(current->mutex_);
    const int status = current->real_vfs_->xDelete(current->real_vfs_, path, 0);
    current->nodes_.erase(path);
    if (sync_folder != 0) current->SyncNames(std::filesystem::path(path).parent_path());
    return status;
  }

  std::shared_ptr<Node> NodeAt(const std::string& path) {
    std::shared_ptr<Node>& node = nodes_[path];
    if (!node) node = std::make_shared<Node>();
    return node;
  }

  void SyncNames(const std::string& folder) {
    auto& names = NodeAt(folder)->synced_names;
    names.clear();
    for (const std::string& name : Local().ListFolder(folder)) {
      const std::string path = std::filesystem::path(folder) / name;
      const std::optional<FileStatus> status = Local().Status(path);
      if (status) (names[name] = NodeAt(path))->is_folder = status->is_folder;
    }
  }

  static void Collect(const Node& folder, const std::string& path, Image& image) {
    for (const auto& [name, node] : folder.synced_names) {
      const std::string child = std::string(path).append("/").append(name);
      if (node->is_folder) {
        Collect(*node, child, image);
      } else {
        image[child] = node->synced.value_or("");
      }
    }
  }

  void Report() {
    Image image;
    Collect(*NodeAt(root_), "", image);
    on_sync_(std::move(image));
  }

  static inline VolatileDisk* current = nullptr;

  const std::string root_;
  const std::function<void(Image)> on_sync_;
  sqlite3_vfs* const real_vfs_;
  sqlite3_vfs vfs_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Node>> nodes_;
  std::map<sqlite3_file*, SqliteFile> sqlite_files_;
};

}  // namespace firn
