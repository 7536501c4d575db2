#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Key-pair authentication: a user's RSA public keys, and the JSON Web Tokens that drivers sign.
namespace firn {

/// The key in base64, without PEM's frame or line breaks. Throws unless it is RSA, of 2,048 bits or more.
std::string NormalizePublicKey(std::string_view text);
/// "SHA256:" and the digest of a normalized key, as tokens name it.
std::string KeyFingerprint(std::string_view key);

/// What a token says. None of it can be believed until IsSignedBy.
class KeyPairToken {
 public:
  /// None unless it is a JWT with RS256, and the claims that drivers send.
  static std::optional<KeyPairToken> Parse(std::string_view text);

  const std::string& account() const { return account_; }
  const std::string& login_name() const { return login_name_; }

  /// `key` is normalized, or empty.
  bool IsSignedBy(std::string_view key) const;
  /// A token lasts until it expires, and an hour at most.
  bool IsCurrent(int64_t now) const;

 private:
  std::string account_;
  std::string login_name_;
  std::string fingerprint_;
  double issued_seconds_ = 0;
  double expiry_seconds_ = 0;
  std::string signed_text_;
  std::string signature_;
};

}  // namespace firn
