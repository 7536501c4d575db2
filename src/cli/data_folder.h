#pragma once

#include <string>

#include "services/deployment.h"

namespace firn {

/// This process's hold on a data folder, which tells a latecomer where to connect instead.
class FolderClaim {
 public:
  /// Makes the folder if it is missing. Throws errors::kConfiguration if another process holds it.
  explicit FolderClaim(const std::string& folder);
  FolderClaim(const FolderClaim&) = delete;
  FolderClaim& operator=(const FolderClaim&) = delete;
  ~FolderClaim();

  /// Says that this process is a server, and where. Call it once.
  void Publish(const std::string& url) const;

 private:
  int file_;
};

/// Shows ADMIN's password on standard error, if this start generated it.
void ShowGeneratedPassword(const Deployment& deployment);

}  // namespace firn
