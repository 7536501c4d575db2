#include "services/access/authenticator.h"

#include <algorithm>

#include "base/ascii.h"
#include "services/access/access_token.h"
#include "services/access/key_pair.h"
#include "services/access/user.h"
#include "services/deployment.h"

namespace firn {
namespace {

constexpr ErrorKind kUserDisabled{390101, "08004"};
constexpr ErrorKind kUserLocked{390102, "08004"};
constexpr ErrorKind kPasswordExpired{390106, "08004"};
constexpr ErrorKind kBadKeyPairToken{390144, "08004"};
constexpr ErrorKind kBadAccessToken{394400, "08004"};

bool IsNamedBy(const Object& user, const Credentials& credentials) {
  return credentials.user.empty() || EqualsIgnoringCase(credentials.user, LoginNameOf(user));
}

Identity CheckKeyPair(const Snapshot& snapshot, const Credentials& credentials, LoginEvent& event) {
  event.factor = "RSA_KEYPAIR";
  const std::optional<KeyPairToken> token = KeyPairToken::Parse(credentials.secret);
  if (const ObjectPtr user = token ? FindByLoginName(snapshot, token->login_name()) : nullptr) {
    event.user = user->name;
    const bool is_signed = token->IsSignedBy(UserProperty(*user, "RSA_PUBLIC_KEY")) ||
                           token->IsSignedBy(UserProperty(*user, "RSA_PUBLIC_KEY_2"));
    if (is_signed && token->IsCurrent(event.time) && IsNamedBy(*user, credentials)) return {user};
  }
  throw Error(kBadKeyPairToken, "JWT token is invalid.");
}

Identity CheckAccessToken(const Snapshot& snapshot, const Credentials& credentials, LoginEvent& event) {
  event.factor = "PROGRAMMATIC_ACCESS_TOKEN";
  const ObjectPtr user = snapshot.Find(UserOfAccessToken(credentials.secret).value_or(kAccountObject));
  if (user && user->kind == ObjectKind::kUser && IsNamedBy(*user, credentials)) {
    event.user = user->name;
    const std::string digest = SecretDigest(credentials.secret);
    for (const AccessToken& token : UserDetails::Of(*user).tokens) {
      if (SameSecret(digest, token.digest) && event.time < token.expires)
        return {user, true, token.only_role};
    }
  }
  throw Error(kBadAccessToken, "Programmatic access token is invalid.");
}

}  // namespace

Identity Authenticator::Check(const Snapshot& snapshot, const Credentials& credentials, LoginEvent& event) {
  Identity identity;
  if (credentials.kind == Credentials::Kind::kKeyPair) {
    identity = CheckKeyPair(snapshot, credentials, event);
  } else if (credentials.kind == Credentials::Kind::kAccessToken || UserOfAccessToken(credentials.secret)) {
    identity = CheckAccessToken(snapshot, credentials, event);
  } else {
    identity = CheckPassword(snapshot, credentials, event);
  }
  const int64_t expires = UserDetails::Of(*identity.user).expires;
  if (IsDisabled(*identity.user) || (expires != 0 && expires <= event.time)) {
    throw Error(kUserDisabled, "User access disabled. Contact your local system administrator.");
  }
  return identity;
}

Identity Authenticator::CheckPassword(const Snapshot& snapshot, const Credentials& credentials,
                                      LoginEvent& event) {
  event.factor = "PASSWORD";
  const ObjectPtr user = FindByLoginName(snapshot, credentials.user);
  UserDetails details;
  if (user) {
    event.user = user->name;
    details = UserDetails::Of(*user);
    if (UserProperty(*user, "TYPE") == "SERVICE") details.password_hash.clear();
  }

  // A name that nobody has is locked like any other, so that the answers do not tell them apart.
  const std::scoped_lock turn(turns_[std::hash<std::string>()(AsciiUpper(credentials.user)) % turns_.size()]);
  const LoginFailures failures = log_.Failures(credentials.user, details.unlocked);
  if (event.time < failures.LockedUntil()) {
    throw Error(kUserLocked,
                "User temporarily locked after too many wrong passwords. Try again later, or contact your "
                "local system administrator.");
  }
  if (!passwords_.Matches(details.password_hash, credentials.secret)) {
    log_.AddFailure(credentials.user, details.unlocked, event.time);
    throw Error(errors::kLoginRefused, "Incorrect username or password was specified.");
  }
  if (failures.count > 0) log_.ClearFailures(credentials.user);
  if (UserProperty(*user, "MUST_CHANGE_PASSWORD") == "true") {
    throw Error(kPasswordExpired,
                "Specified password has expired. An administrator must set a new one, with "
                "MUST_CHANGE_PASSWORD = FALSE.");
  }
  return {user};
}

}  // namespace firn
