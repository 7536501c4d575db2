#include "services/access/organization.h"

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "catalog/export.h"
#include "services/access/access_token.h"
#include "services/access/key_pair.h"

namespace firn {

Organization::Organization(Deployment& first, DeploymentOptions options, FunctionRef<Stores()> open)
    : first_(first), options_(std::move(options)), stores_(open()) {
  stores_.Pair(clock_);
}

Organization::~Organization() = default;

std::vector<AccountEntry> Organization::Accounts() const {
  std::optional<DeploymentRecord> record;
  stores_.metastore->Read([&](KeyValueReader& reader) { record = FindDeployment(reader); });
  FIRN_CHECK(record.has_value());
  return std::move(record->accounts);
}

void Organization::Create(const AccountEntry& account) { Find(CreateAccount(*stores_.metastore, account)); }

Deployment& Organization::Find(AccountId account) {
  if (account == kFirstAccountId) return first_;
  const std::scoped_lock lock(mutex_);
  if (const auto open = others_.find(account); open != others_.end()) return *open->second;
  const std::vector<AccountEntry> accounts = Accounts();
  const auto entry = std::ranges::find(accounts, account, &AccountEntry::id);
  if (entry == accounts.end()) return first_;
  return *others_.emplace(account, std::make_unique<Deployment>(*this, *entry)).first->second;
}

Deployment& Organization::Named(std::string_view name) {
  // Clients may add a region after a dot, and write a hyphen for an underscore.
  std::string wanted = AsciiUpper(name.substr(0, name.find('.')));
  std::ranges::replace(wanted, '-', '_');
  const std::vector<AccountEntry> accounts = Accounts();
  const auto entry = std::ranges::find(accounts, wanted, &AccountEntry::name);
  return entry == accounts.end() ? first_ : Find(entry->id);
}

Deployment& Organization::Of(const Credentials& credentials) {
  if (credentials.kind == Credentials::Kind::kKeyPair) {
    const std::optional<KeyPairToken> token = KeyPairToken::Parse(credentials.secret);
    return Named(token ? token->account() : credentials.account);
  }
  if (credentials.account.empty() && UserOfAccessToken(credentials.secret)) {
    return Find(TaggedAccount(credentials.secret).value_or(kFirstAccountId));
  }
  return Named(credentials.account);
}

std::vector<Deployment*> Organization::Others() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Deployment*> open;
  open.reserve(others_.size());
  for (const auto& [id, deployment] : others_) open.push_back(deployment.get());
  return open;
}

}  // namespace firn
