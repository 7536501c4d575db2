#include "services/access/access_token.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "services/access/credentials.h"
#include "services/secrets.h"

namespace firn {

std::string NewAccessTokenSecret(AccountId account, ObjectId user) {
  constexpr size_t kRandomCharacters = 44;
  return fmt::format("{}firn_pat_{:x}_{}", AccountTag(account), user, RandomSecret(kRandomCharacters));
}

std::optional<ObjectId> UserOfAccessToken(std::string_view secret) {
  static const RE2 kForm(R"((?:a\d+_)?firn_pat_([0-9a-f]+)_\w+)");
  ObjectId user = 0;
  return RE2::FullMatch(secret, kForm, RE2::Hex(&user)) ? std::optional(user) : std::nullopt;
}

}  // namespace firn
