#pragma once

#include <cstdint>
#include <string_view>

#include "base/int128.h"

namespace firn {

inline constexpr std::string_view kDefaultTimeZone = "America/Los_Angeles";

/// A zone of the IANA database. Zones live as long as the process, and are safe to use from any thread.
/// A lookup takes no lock.
class TimeZone {
 public:
  /// By its name, in any case; null if there is none.
  static const TimeZone* Find(std::string_view name);
  /// As Find, but throws if there is none.
  static const TimeZone& Get(std::string_view name);

  /// Seconds east of UTC at an instant.
  virtual int32_t OffsetAt(Int128 utc_nanos) const = 0;
  /// The offset that turns a wall-clock time into an instant. A time that the clocks skip or repeat takes the
  /// offset from before the change.
  virtual int32_t OffsetOfLocal(Int128 local_nanos) const = 0;
  /// Such as "PDT".
  virtual std::string_view AbbreviationAt(Int128 utc_nanos) const = 0;

  Int128 ToLocal(Int128 utc_nanos) const { return utc_nanos + (OffsetAt(utc_nanos) * kNanos); }
  Int128 ToUtc(Int128 local_nanos) const { return local_nanos - (OffsetOfLocal(local_nanos) * kNanos); }

 protected:
  ~TimeZone() = default;

 private:
  static constexpr int64_t kNanos = 1'000'000'000;
};

}  // namespace firn
