#include "expr/functions/temporal.h"

#include <fmt/format.h>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "data/value_text.h"

namespace firn {
namespace {

constexpr ErrorKind kInvalidDatePart{2151, "22023", true};

// In the order of DatePart. Each spelling is followed by a space, and the first is the usual one.
constexpr std::string_view kSpellings[] = {
    "year y yy yyy yyyy yr years yrs ",
    "quarter q qtr qtrs quarters ",
    "month mm mon mons months ",
    "week w wk weeks weekofyear woy wy ",
    "day d dd days dayofmonth ",
    "hour h hh hr hours hrs ",
    "minute m mi min minutes mins ",
    "second s sec seconds secs ",
    "millisecond ms msec msecs milliseconds ",
    "microsecond us usec usecs microseconds ",
    "nanosecond ns nsec nanosec nsecond nanoseconds nanosecs nseconds ",
    "dayofweek weekday dow dw ",
    "dayofweekiso dayofweek_iso weekday_iso dow_iso dw_iso ",
    "dayofyear yearday doy dy ",
    "weekiso week_iso weekofyeariso weekofyear_iso ",
    "yearofweek ",
    "yearofweekiso ",
    "epoch_second epoch epoch_seconds ",
    "epoch_millisecond epoch_milliseconds ",
    "epoch_microsecond epoch_microseconds ",
    "epoch_nanosecond epoch_nanoseconds ",
    "timezone_hour tzh ",
    "timezone_minute tzm ",
};
static_assert(std::size(kSpellings) == static_cast<size_t>(DatePart::kTimezoneMinute) + 1);

std::optional<DatePart> FindPart(std::string_view name) {
  for (size_t part = 0; part < std::size(kSpellings); ++part) {
    for (std::string_view rest = kSpellings[part]; !rest.empty(); rest.remove_prefix(rest.find(' ') + 1)) {
      if (EqualsIgnoringCase(rest.substr(0, rest.find(' ')), name)) return static_cast<DatePart>(part);
    }
  }
  return std::nullopt;
}

std::string_view NameOf(DatePart part) {
  const std::string_view spellings = kSpellings[static_cast<size_t>(part)];
  return spellings.substr(0, spellings.find(' '));
}

Error InvalidPartName(const FunctionCall& call, std::string_view name) {
  return {kInvalidDatePart, fmt::format("['{}'] is not a valid date/time component for function {}.",
                                        AsciiUpper(name), call.name())};
}

}  // namespace

int64_t NanosIn(DatePart part) {
  switch (part) {
    case DatePart::kWeek:
      return 7 * kNanosPerDay;
    case DatePart::kDay:
      return kNanosPerDay;
    case DatePart::kHour:
      return kNanosPerHour;
    case DatePart::kMinute:
      return kNanosPerMinute;
    case DatePart::kSecond:
    case DatePart::kEpochSecond:
      return kNanosPerSecond;
    case DatePart::kMillisecond:
    case DatePart::kEpochMillisecond:
      return kNanosPerMilli;
    case DatePart::kMicrosecond:
    case DatePart::kEpochMicrosecond:
      return 1000;
    case DatePart::kNanosecond:
    case DatePart::kEpochNanosecond:
      return 1;
    default:
      FIRN_UNREACHABLE();
  }
}

DatePart PartArgument(const FunctionCall& call, size_t index) {
  const std::string name = call.ConstantText(index);
  const std::optional<DatePart> part = FindPart(name);
  if (!part) throw InvalidPartName(call, name);
  return *part;
}

DatePart UnitArgument(const FunctionCall& call, size_t index, const Type& of) {
  const DatePart part = PartArgument(call, index);
  if (IsClockUnit(part) || (IsCalendarUnit(part) && of.id != TypeId::kTime)) return part;
  throw InvalidPart(call, part);
}

Error InvalidPart(const FunctionCall& call, DatePart part) { return InvalidPartName(call, NameOf(part)); }

ExprPtr PartConstant(DatePart part) { return MakeText(std::string(NameOf(part))); }

DatePart PartOf(const Expr& call) {
  const std::optional<DatePart> part = FindPart(call.args.back()->value.string());
  FIRN_CHECK(part.has_value());
  return *part;
}

TypeId TimestampKindNamed(std::string_view function, const Settings& settings) {
  const std::string name = function.contains("TZ")
                               ? std::string(function)
                               : AsciiUpper(settings.Get("TIMESTAMP_TYPE_MAPPING", "TIMESTAMP_NTZ"));
  if (name.contains("NTZ")) return TypeId::kTimestampNtz;
  return name.contains("LTZ") ? TypeId::kTimestampLtz : TypeId::kTimestampTz;
}

WeekRules WeekRules::Of(const Settings& settings) {
  const std::string_view start = settings.Get("WEEK_START", "0");
  if (start.size() != 1 || start[0] < '0' || start[0] > '7') {
    throw Error(errors::kInvalidPropertyValue,
                fmt::format("invalid value [{}] for parameter 'WEEK_START'", start));
  }
  return {start[0] - '0', settings.Get("WEEK_OF_YEAR_POLICY", "0") == "1"};
}

void ThrowDateOutOfRange() {
  throw Error(errors::kNumberRange, "Date or timestamp out of representable range");
}

int32_t FirstOfMonth(Int128 month_number) {
  constexpr int32_t kMaxMonths = kMaxDays / 30;
  if (month_number < -kMaxMonths || month_number > kMaxMonths) ThrowDateOutOfRange();
  const auto months = static_cast<int32_t>(month_number);
  return ToDays({FloorDivide(months, 12), FloorRemainder(months, 12) + 1, 1});
}

int32_t StartOfUnit(int32_t days, DatePart unit, const WeekRules& weeks) {
  if (unit == DatePart::kDay) return days;
  if (unit == DatePart::kWeek) return weeks.StartOfWeek(days);
  const CivilDate date = ToCivil(days);
  return ToDays({date.year, date.month - ((date.month - 1) % MonthsIn(unit)), 1});
}

WallClock::WallClock(const Type& type, const Settings& settings) : id_(type.id) {
  if (id_ == TypeId::kTimestampLtz || id_ == TypeId::kTimestampTz)
    zone_ = &SessionTimeZone(settings.parameters);
}

}  // namespace firn
