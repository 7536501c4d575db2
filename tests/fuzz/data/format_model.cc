// A format model, a line break, and text to read by it: as a number, and as each type of date and time.

#include <algorithm>

#include "base/error.h"
#include "data/int_math.h"
#include "data/number_format.h"
#include "data/scalar_text.h"
#include "data/utf8.h"
#include "data/value_text.h"
#include "fuzz/target.h"

namespace firn::fuzz {
namespace {

void RunTemporal(const Type& type, std::string_view model, std::string_view text) {
  static const TextParameters kDefaults;
  Int128 value = 0;
  if (ValueParser(type, kDefaults, model).ParseInteger(text, value) != ParseStatus::kOk) value = 0;
  std::string printed;
  ValuePrinter(type, kDefaults, model).PrintInteger(value, printed);
  FIRN_CHECK(IsValidUtf8(printed));
}

void RunNumeric(std::string_view model, std::string_view text) {
  const NumberFormat format(model);
  if (std::string plain; format.Parse(text, plain)) {
    Int128 ignored = 0;
    FIRN_CHECK(ParseDecimal(plain, kMaxPrecision, 0, ignored) != ParseStatus::kMalformed);
  }
  std::string printed;
  for (const int scale : {0, 3, kMaxScale}) {
    Int128 value = 0;
    if (ParseDecimal(text, kMaxPrecision, scale, value) != ParseStatus::kOk) value = -kMaxUnscaled;
    format.Print(value, scale, printed);
  }
  format.Print(ParseDouble(text).value_or(0), printed);
  FIRN_CHECK(IsValidUtf8(printed));
}

}  // namespace

std::vector<std::string> Seeds() {
  return {"YYYY-MM-DD\"T\"HH24:MI:SS.FF3 TZH:TZM\n2030-09-03T16:07:08.123 -07:00",
          "DY, DD MON YY HH12 AM TZD\nTue, 03 Sep 30 04 PM PDT",
          "AUTO\nMon Jul 08 18:09:51 +0000 2013",
          "AUTO\n1700000000250",
          "S$9,999.00|FM0XXX\n-$1,208.40",
          "9.99EEEE\n1.5e300",
          "B999G999D99MI%\n12.5-%",
          "TME\n-0.00012"};
}

void Run(std::string_view input) {
  if (!IsValidUtf8(input)) return;
  const std::string_view model = input.substr(0, input.find('\n'));
  const std::string_view text = input.substr(std::min(model.size() + 1, input.size()));
  for (const Type& type :
       {Type::Date(), Type::Time(3), Type::Timestamp(), Type::Timestamp(TypeId::kTimestampLtz),
        Type::Timestamp(TypeId::kTimestampTz, 0)}) {
    RunTemporal(type, model, text);
  }
  RunNumeric(model, text);
}

}  // namespace firn::fuzz
