#include "base/file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/clock.h"
#include "base/error_codes.h"

namespace firn {
namespace {

[[noreturn]] void ThrowErrno(std::string_view action, const std::string& path) {
  const std::string reason = std::generic_category().message(errno);
  throw Error(errors::kIo, fmt::format("Cannot {} '{}': {}.", action, path, reason));
}

bool PathIsMissing() { return errno == ENOENT || errno == ENOTDIR; }

class OpenFile final : public ReadableFile, public WritableFile {
 public:
  OpenFile(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() override { close(descriptor_); }

  struct stat Stat() const {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0) ThrowErrno("examine", path_);
    return status;
  }

  uint64_t size() const override { return Stat().st_size; }

  std::string Read(uint64_t offset, uint64_t length) override {
    std::string bytes;
    bytes.resize_and_overwrite(length, [](char*, size_t size) { return size; });
    size_t done = 0;
    while (done < length) {
      const ssize_t count = pread(descriptor_, bytes.data() + done, length - done, offset + done);
      if (count == 0) break;
      if (count < 0 && errno != EINTR) ThrowErrno("read", path_);
      done += std::max<ssize_t>(count, 0);
    }
    bytes.resize(done);
    return bytes;
  }

  void Append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) ThrowErrno("write", path_);
      bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
  }

  void Sync() override {
    if (fsync(descriptor_) != 0) ThrowErrno("sync", path_);
  }

 private:
  int descriptor_;
  std::string path_;
};

class LocalFileSystem final : public FileSystem {
 public:
  std::unique_ptr<ReadableFile> Open(const std::string& path) override {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
      if (PathIsMissing()) return nullptr;
      ThrowErrno("open", path);
    }
    auto file = std::make_unique<OpenFile>(descriptor, path);
    if (S_ISDIR(file->Stat().st_mode)) return nullptr;
    return file;
  }

  std::unique_ptr<WritableFile> Create(const std::string& path) override {
    const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) ThrowErrno("create", path);
    return std::make_unique<OpenFile>(descriptor, path);
  }

  std::optional<FileStatus> Status(const std::string& path) override {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
      if (PathIsMissing()) return std::nullopt;
      ThrowErrno("examine", path);
    }
    return FileStatus{.is_folder = S_ISDIR(status.st_mode),
                      .size = static_cast<uint64_t>(status.st_size),
                      .modified = (status.st_mtim.tv_sec * kNanosPerSecond) + status.st_mtim.tv_nsec};
  }

  void Touch(const std::string& path) override {
    if (utimensat(AT_FDCWD, path.c_str(), nullptr, 0) != 0 && !PathIsMissing()) ThrowErrno("touch", path);
  }

  Moved Move(const std::string& from, const std::string& to, bool replace) override {
    // A hard link refuses an existing name on more file systems than renameat2 does.
    if ((replace ? rename(from.c_str(), to.c_str()) : link(from.c_str(), to.c_str())) == 0) {
      if (!replace) Remove(from);
      return Moved::kYes;
    }
    if (errno == EEXIST && !replace) return Moved::kTargetExists;
    if (errno == ENOENT) return Moved::kPathMissing;
    ThrowErrno("create", to);
  }

  void Remove(const std::string& path) override {
    if (unlink(path.c_str()) != 0 && !PathIsMissing() && errno != EISDIR) ThrowErrno("remove", path);
  }

  void MakeFolders(const std::string& path) override {
    const auto make = [&] { return mkdir(path.c_str(), 0777) == 0 || errno == EEXIST; };
    if (make()) return;
    const size_t slash = path.rfind('/');
    if (errno == ENOENT && slash != 0 && slash != std::string::npos) {
      MakeFolders(path.substr(0, slash));
      if (make()) return;
    }
    ThrowErrno("create the folder", path);
  }

  bool RemoveFolderIfEmpty(const std::string& path) override { return rmdir(path.c_str()) == 0; }

  void SyncFolder(const std::string& path) override {
    const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) ThrowErrno("open the folder", path);
    OpenFile(descriptor, path).Sync();
  }

  std::vector<std::string> ListFolder(const std::string& path) override {
    const std::unique_ptr<DIR, void (*)(DIR*)> folder(opendir(path.c_str()),
                                                      [](DIR* open) { closedir(open); });
    std::vector<std::string> names;
    if (!folder) {
      if (PathIsMissing()) return names;
      ThrowErrno("list", path);
    }
    for (;;) {
      errno = 0;
      const dirent* entry = readdir(folder.get());
      if (entry == nullptr) break;
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
    if (errno != 0) ThrowErrno("list", path);
    return names;
  }
};

}  // namespace

FileSystem& FileSystem::Local() {
  static LocalFileSystem files;
  return files;
}

}  // namespace firn
