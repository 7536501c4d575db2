#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "services/access/credentials.h"
#include "services/stores.h"

namespace firn {

/// A deployment's accounts, and the little that they share: the two stores, in which each has a part of its
/// own, and the clock. Every account has its own Deployment. Safe to call from any thread.
class Organization {
 public:
  /// `first` is being made for the first account, and holds this.
  Organization(Deployment& first, DeploymentOptions options, FunctionRef<Stores()> open);
  ~Organization();

  const DeploymentOptions& options() const { return options_; }
  const Stores& stores() const { return stores_; }
  Clock& clock() { return clock_; }

  /// Oldest first, with those that other servers have made.
  std::vector<AccountEntry> Accounts() const;
  /// Throws errors::kObjectExists.
  void Create(const AccountEntry& account);

  /// Both give the first account if there is no such one.
  Deployment& Find(AccountId account);
  Deployment& Named(std::string_view name);
  /// The account that `credentials` are meant for.
  Deployment& Of(const Credentials& credentials);

  /// Those after the first that this server has open.
  std::vector<Deployment*> Others() const;

 private:
  Deployment& first_;
  const DeploymentOptions options_;
  Clock clock_;
  const Stores stores_;
  mutable std::mutex mutex_;
  std::map<AccountId, std::unique_ptr<Deployment>> others_;
};

}  // namespace firn
