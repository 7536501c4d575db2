#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "catalog/deployment.h"
#include "catalog/object.h"

namespace firn {

/// How a client says who it is.
struct Credentials {
  enum class Kind : uint8_t { kPassword, kKeyPair, kAccessToken };

  Kind kind = Kind::kPassword;
  /// A login name. A JWT and an access token name their own user, so for them it may be empty.
  std::string user;
  /// The password, the JWT or the access token. An access token also passes as a password.
  std::string secret;
  /// Likewise, only a password needs it. A name that no account has means the first.
  std::string account;
  std::string client_address;
};

/// Who a client has proved to be.
struct Identity {
  ObjectPtr user;
  bool by_access_token = false;
  ObjectId only_role = 0;  ///< The token's ROLE_RESTRICTION.
};

/// What every token of an account starts with, so that a request can be led to it. The first account's tag is
/// empty. A tag proves nothing: each account knows only its own tokens.
std::string AccountTag(AccountId account);
/// The account whose tag `token` starts with; none if it has no tag.
std::optional<AccountId> TaggedAccount(std::string_view token);

}  // namespace firn
