#include "cli/data_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error_codes.h"
#include "base/file_system.h"
#include "cli/local_file.h"

namespace firn {
namespace {

std::string HowToConnect(const std::string& url) {
  if (url.empty()) {
    return "another firn process. Leave that one first, or share the folder: run `firn serve` on it, and "
           "connect with `firn sql --url URL`.";
  }
  return fmt::format("the server at {0}. Connect to it instead:\n  firn sql --url {0}", url);
}

}  // namespace

FolderClaim::FolderClaim(const std::string& folder) {
  FileSystem::Local().MakeFolders(folder);
  const std::string path = folder + "/server.url";
  file_ = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
  if (file_ >= 0 && flock(file_, LOCK_EX | LOCK_NB) == 0 && ftruncate(file_, 0) == 0) return;
  const int failure = errno;
  if (file_ >= 0) close(file_);
  if (failure != EWOULDBLOCK) {
    throw Error(errors::kIo,
                fmt::format("Cannot use the data folder {}: {}.", folder, std::strerror(failure)));
  }
  throw Error(errors::kConfiguration, fmt::format("The data folder {} is in use by {}", folder,
                                                  HowToConnect(ReadAll(OpenLocalFile(path)))));
}

FolderClaim::~FolderClaim() { close(file_); }

void FolderClaim::Publish(const std::string& url) const {
  if (write(file_, url.data(), url.size()) < 0) {
    throw Error(errors::kIo, fmt::format("Cannot write to the data folder: {}.", std::strerror(errno)));
  }
}

void ShowGeneratedPassword(const Deployment& deployment) {
  if (!deployment.generated_password()) return;
  fmt::print(stderr, "Made a new account. Drivers log in as ADMIN with this password, shown only now: {}\n",
             *deployment.generated_password());
}

}  // namespace firn
