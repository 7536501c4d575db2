#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace firn {

/// A collation specification such as `en-ci-ai`, packed into the one word that a Type carries.
class Collation {
 public:
  /// Each is a bit of the word, which is stored: never renumber.
  enum class Specifier : uint8_t {
    kUtf8,
    kBinary,
    kCaseSensitive,
    kCaseInsensitive,
    kAccentSensitive,
    kAccentInsensitive,
    kPunctuationSensitive,
    kPunctuationInsensitive,
    kLowerFirst,
    kUpperFirst,
    kUpper,
    kLower,
    kTrim,
    kLeftTrim,
    kRightTrim,
  };

  explicit Collation(uint64_t bits = 0) : bits_(bits) {}
  /// Empty text is no collation. Throws if it is malformed.
  static Collation Parse(std::string_view specification);
  /// The one that applies where two meet: an explicit one, else a column's. Throws if they rank equal and
  /// differ.
  static Collation Merge(Collation a, Collation b);

  uint64_t bits() const { return bits_; }
  bool empty() const { return bits_ == 0; }
  bool Has(Specifier specifier) const { return (bits_ & BitOf(specifier)) != 0; }
  /// `en` or `fr_ca`; empty if it has none.
  std::string locale() const;

  /// Whether it compares by a language's rules, rather than by bytes.
  bool is_linguistic() const;
  bool trims_left() const { return Has(Specifier::kTrim) || Has(Specifier::kLeftTrim); }
  bool trims_right() const { return Has(Specifier::kTrim) || Has(Specifier::kRightTrim); }
  /// Whether text compares just as it does with no collation.
  bool is_plain() const;

  /// As COLLATE in an expression gives it, which outranks a column's.
  Collation Explicit() const { return Collation(empty() ? 0 : bits_ | kExplicit); }
  Collation Implicit() const { return Collation(bits_ & ~kExplicit); }

  /// In lower case, with the specifiers in one fixed order.
  std::string ToString() const;

 private:
  static constexpr uint64_t kExplicit = uint64_t{1} << 63;
  static constexpr uint64_t BitOf(Specifier specifier) { return uint64_t{1} << static_cast<int>(specifier); }

  uint64_t bits_;
};

}  // namespace firn
