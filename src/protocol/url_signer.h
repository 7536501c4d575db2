#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"

namespace firn {

/// Lets a URL or a bearer token carry its own authorization. Safe to call from any thread.
class UrlSigner {
 public:
  /// Signers with one `secret` accept each other's tokens, each of which starts with `tag`. `clock` must
  /// outlive this.
  UrlSigner(const Clock& clock, std::string_view secret, std::string tag = {});

  /// A token of URL-safe characters, without slashes, that holds `claim` for `seconds`. Anyone can read
  /// the claim; nobody can change it. `purpose` keeps one route's tokens from being used on another.
  std::string Sign(std::string_view purpose, std::string_view claim, int64_t seconds) const;

  /// The claim of a token signed for `purpose`; none if it is malformed, altered or expired.
  std::optional<std::string> Verify(std::string_view purpose, std::string_view token) const;

 private:
  std::string Signature(std::string_view purpose, std::string_view payload) const;

  const Clock& clock_;
  std::string key_;
  std::string tag_;
};

}  // namespace firn
