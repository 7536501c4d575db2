#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "catalog/deployment.h"
#include "catalog/object.h"

/// The secret of a programmatic access token: its account's tag, its user, and a random part.
namespace firn {

std::string NewAccessTokenSecret(AccountId account, ObjectId user);
/// The user that `secret` claims to be for; none if it does not look like an access token.
std::optional<ObjectId> UserOfAccessToken(std::string_view secret);

}  // namespace firn
