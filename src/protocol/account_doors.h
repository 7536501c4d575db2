#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "protocol/http.h"
#include "services/deployment.h"

namespace firn {

class FrontDoor;

/// The front doors of the accounts after the first. Safe to call from any thread.
class AccountDoors {
 public:
  /// `first` must outlive this.
  explicit AccountDoors(Deployment& first);
  ~AccountDoors();

  /// The routes of the account that the request's token names; null for the first account.
  const HttpRouter* RouterFor(const HttpRequest& request);
  void Drain();

 private:
  Deployment& DeploymentFor(const HttpRequest& request) const;

  Deployment& first_;
  std::mutex mutex_;
  std::map<const Deployment*, std::unique_ptr<FrontDoor>> doors_;
};

}  // namespace firn
