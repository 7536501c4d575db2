#include "services/access/credentials.h"

#include <fmt/format.h>

#include <charconv>

namespace firn {

std::string AccountTag(AccountId account) {
  return account == kFirstAccountId ? "" : fmt::format("a{}_", account);
}

std::optional<AccountId> TaggedAccount(std::string_view token) {
  if (!token.starts_with('a')) return std::nullopt;
  AccountId account = 0;
  const auto [end, fault] = std::from_chars(token.begin() + 1, token.end(), account);
  if (fault != std::errc() || end == token.end() || *end != '_') return std::nullopt;
  return account;
}

}  // namespace firn
