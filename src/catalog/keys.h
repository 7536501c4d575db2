#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/uuid.h"
#include "catalog/deployment.h"
#include "catalog/metastore/metastore.h"

namespace firn {

/// The byte after a key's account id. Stored: never change one. docs/catalog.md lists what each holds.
enum class KeySpace : char {
  kDeployment = 'D',
  kHead = 'H',
  kLog = 'L',
  kCommitTime = 'T',
  kObject = 'o',
  kObjectHistory = 'O',
  kCurrentVersion = 'v',
  kVersion = 'V',
  kChange = 'C',
  kManifest = 'M',
  kMark = 'X',
  kLoad = 'f',
  kRequest = 'r',
  kStatement = 's',
  kExpiry = 'e',
  kLease = 'l',
  kLock = 'k',
  kWait = 'w',
  kTransaction = 't',
  kRecords = 'R',
};

/// Joins parts into a key that orders as they do. Only the last part may be text.
template <class... Parts>
std::string PackKey(const Parts&... parts) {
  struct Joiner {
    std::string key;
    void operator()(uint64_t number) {
      for (int shift = 56; shift >= 0; shift -= 8) key.push_back(static_cast<char>(number >> shift));
    }
    void operator()(Uuid id) {
      (*this)(id.high);
      (*this)(id.low);
    }
    void operator()(KeySpace space) { key.push_back(static_cast<char>(space)); }
    void operator()(std::string_view text) { key.append(text); }
  } joiner;
  (joiner(parts), ...);
  return std::move(joiner.key);
}

/// Makes one account's keys.
class Keys {
 public:
  explicit Keys(AccountId account) : account_(account) {}

  template <class... Parts>
  std::string Of(KeySpace space, const Parts&... parts) const {
    return PackKey(account_, space, parts...);
  }
  /// The keys that start with these parts.
  template <class... Parts>
  KeyRange Under(KeySpace space, const Parts&... parts) const {
    return KeyRange::WithPrefix(Of(space, parts...));
  }

 private:
  AccountId account_;
};

}  // namespace firn
