#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/int128.h"

namespace firn {

/// A compiled format model for numbers, such as `$9,999.00`, `FM0XXX` or `TM9`.
class NumberFormat {
 public:
  /// Throws if the model is malformed. It may hold several, with `|` between them.
  explicit NumberFormat(std::string_view model);

  /// Append to `out`, by the first model.
  void Print(Int128 value, int scale, std::string& out) const;
  void Print(double value, std::string& out) const;

  /// Appends the number in the plain form that ParseDecimal and ParseDouble read, if it fits one of the
  /// models.
  bool Parse(std::string_view text, std::string& plain) const;

 private:
  enum class Element : uint8_t {
    kLiteral,
    kNine,
    kZero,
    kHexDigit,
    kPoint,
    kGroup,
    kDollar,
    kPercent,
    kSign,
    kMinus,
    kExponent,
    kMinimal
  };
  struct Step {
    Element element;
    char detail;  // A literal's character, a hex digit's X or x, TM's variant, or the letters in EE...
    bool pads;    // False where FM is in force.
  };
  struct Model {
    std::vector<Step> steps;
    int whole_digits = 0;
    int fraction_digits = 0;
    bool blank_zero = false;
    bool is_exact = false;  // FX: it reads only what it would print.

    bool Has(Element element) const;
  };
  class Printer;

  static Model Compile(std::string_view model);
  static bool Parse(const Model& model, std::string_view text, std::string& plain);
  static bool PrintsAs(const Model& model, std::string_view plain, std::string_view text);

  std::vector<Model> models_;
};

}  // namespace firn
