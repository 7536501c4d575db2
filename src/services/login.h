#pragma once

#include <memory>
#include <string_view>

#include "catalog/snapshot.h"
#include "services/secrets.h"
#include "services/session.h"

namespace firn {

/// The user with this login name, in any case, and this password. Throws errors::kLoginRefused.
ObjectPtr CheckPassword(const Snapshot& snapshot, PasswordChecker& checker, std::string_view login_name,
                        std::string_view password);

/// A session with a new id, as `options` ask and otherwise as `user`'s defaults say. Throws
/// errors::kRoleRefused, or what Parameters::Set does.
std::shared_ptr<Session> StartSession(const Snapshot& snapshot, const Object& user,
                                      const SessionOptions& options);

}  // namespace firn
