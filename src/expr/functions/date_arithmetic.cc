// Moving dates and times, and measuring between them.

#include <fmt/format.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "data/int_math.h"
#include "expr/arithmetic.h"
#include "expr/function_registry.h"
#include "expr/functions/families.h"
#include "expr/functions/temporal.h"
#include "expr/typing.h"

namespace firn {
namespace {

bool IsMonthEnd(CivilDate date) { return date.day == DaysInMonth(date.year, date.month); }

/// A day past the new month's end becomes its last.
int32_t AddMonths(int32_t days, Int128 months, bool keeps_month_end) {
  const CivilDate date = ToCivil(days);
  const int32_t first = FirstOfMonth(MonthNumber(date) + months);
  const CivilDate target = ToCivil(first);
  const int32_t length = DaysInMonth(target.year, target.month);
  return CheckedDays(first + (keeps_month_end && IsMonthEnd(date) ? length : std::min(date.day, length)) - 1);
}

int32_t AddToDays(int32_t days, int64_t count, DatePart unit) {
  if (unit == DatePart::kDay) return CheckedDays(days + count);
  if (unit == DatePart::kWeek) return CheckedDays(days + (Int128{count} * 7));
  return AddMonths(days, Int128{count} * MonthsIn(unit), false);
}

struct AddToDate {
  AddToDate(const Expr& call, const Settings& /*settings*/) : unit(PartOf(call)) {}
  Date operator()(Date date, int64_t count) const { return {AddToDays(date.days, count, unit)}; }

  DatePart unit;
};

/// Calendar units keep the time on the clock; the others count time that passes.
class AddToTimestamp {
 public:
  AddToTimestamp(const Expr& call, const Settings& settings)
      : clock_(call.type, settings), unit_(PartOf(call)), nanos_(IsClockUnit(unit_) ? NanosIn(unit_) : 0) {
    if (unit_ == DatePart::kDay && settings.Get("TIMESTAMP_DAY_IS_ALWAYS_24H", "false") == "true")
      nanos_ = kNanosPerDay;
  }

  Int128 operator()(Int128 value, Int128 count) const {
    constexpr Int128 kLargest = PowerOfTen(24);
    if (count < -kLargest || count > kLargest) ThrowDateOutOfRange();
    if (nanos_ != 0) return clock_.Advance(value, count * nanos_);
    if (count == 0) return value;  // Reading the clock would lose which of two repeated hours it is in.
    const auto [days, nanos] = SplitTimestamp(clock_.Read(value));
    return clock_.Remake(JoinTimestamp(AddToDays(days, CheckedDays(count), unit_), nanos), value);
  }

 private:
  WallClock clock_;
  DatePart unit_;
  int64_t nanos_;
};

struct AddMonthsKeepingEnd {
  AddMonthsKeepingEnd(const Expr& call, const Settings& settings) : clock(call.type, settings) {}

  Int128 operator()(Int128 value, int64_t months) const {
    const auto [days, nanos] = SplitTimestamp(clock.Read(value));
    return clock.Remake(JoinTimestamp(AddMonths(days, months, true), nanos), value);
  }

  WallClock clock;
};

class CalendarBoundaries {
 public:
  CalendarBoundaries(const Expr& call, const Settings& settings)
      : unit_(PartOf(call)), weeks_(WeekRules::Of(settings)) {}
  int32_t operator()(Date from, Date to) const { return Ordinal(to) - Ordinal(from); }

 private:
  int32_t Ordinal(Date date) const {
    if (unit_ == DatePart::kWeek) return FloorDivide(weeks_.StartOfWeek(date.days), 7);
    return FloorDivide(MonthNumber(ToCivil(date.days)), MonthsIn(unit_));
  }

  DatePart unit_;
  WeekRules weeks_;
};

/// To six decimal places, taking every month to have 31 days.
Int128 MonthsBetween(Int128 later, Int128 earlier) {
  const DayAndTime a = SplitTimestamp(later);
  const DayAndTime b = SplitTimestamp(earlier);
  const CivilDate date_a = ToCivil(a.days);
  const CivilDate date_b = ToCivil(b.days);
  const Int128 whole = (MonthNumber(date_a) - MonthNumber(date_b)) * PowerOfTen(6);
  if (date_a.day == date_b.day || (IsMonthEnd(date_a) && IsMonthEnd(date_b))) return whole;
  return whole +
         DivideRounding<Int128>(JoinTimestamp(date_a.day - date_b.day, a.nanos - b.nanos) * PowerOfTen(6),
                                31 * kNanosPerDay);
}

int32_t WeekdayNamed(std::string_view name) {
  for (int32_t day = 1; day <= 7; ++day) {
    if (EqualsIgnoringCase(TrimSpace(name).substr(0, 2), WeekdayName(day).substr(0, 2))) return day;
  }
  throw Error(errors::kInvalidArgument, fmt::format("Invalid day of week: '{}'", name));
}

Date NextDay(Date date, std::string_view weekday) {
  return {date.days + 1 + FloorRemainder(WeekdayNamed(weekday) - IsoWeekday(date.days) - 1, 7)};
}

Date PreviousDay(Date date, std::string_view weekday) {
  return {date.days - 1 - FloorRemainder(IsoWeekday(date.days) - WeekdayNamed(weekday) - 1, 7)};
}

ExprPtr BindDateAdd(const FunctionCall& call) {
  ExprPtr value = call.Temporal(2);
  const DatePart unit = UnitArgument(call, 0, value->type);
  if (value->type.id == TypeId::kDate) {
    if (IsCalendarUnit(unit))
      return Invoke("date_add", {value, call.Integer(1), PartConstant(unit)}, Type::Date());
    value = call.As(2, Type::Timestamp());
  }
  const TypeId id = value->type.id;
  const bool keeps_order =
      id == TypeId::kTimestampNtz ? MonthsIn(unit) == 0 : id != TypeId::kTime && IsClockUnit(unit);
  return Invoke(keeps_order ? "time_add" : "clock_add", {value, call.Integer(1), PartConstant(unit)},
                {id, 0, 9});
}

ExprPtr BindDateDiff(const FunctionCall& call) {
  const Settings& settings = call.settings();
  const bool of_times = call.type(1).id == TypeId::kTime || call.type(2).id == TypeId::kTime;
  const auto operand = [&](size_t index) {
    return of_times ? call.As(index, Type::Time()) : call.Temporal(index);
  };
  const ExprPtr ends[] = {operand(1), operand(2)};
  Type type = CommonType(ends, settings);
  const DatePart unit = UnitArgument(call, 0, type);
  if (type.id == TypeId::kDate && IsClockUnit(unit)) type = Type::Timestamp();

  const auto counted = [&](ExprPtr end) {
    if (end->type.id != type.id) end = BindCast(end, type, CastMode::kImplicit, settings);
    if (IsCalendarUnit(unit)) return BindCast(end, Type::Date(), CastMode::kImplicit, settings);
    return Invoke("epoch", {ComparisonKey(end), PartConstant(unit)}, Type::Number());
  };
  const ExprPtr from = counted(ends[0]);
  const ExprPtr to = counted(ends[1]);
  if (unit < DatePart::kDay) return Invoke("date_diff", {from, to, PartConstant(unit)}, Type::Number(9));
  const int precision = unit <= DatePart::kSecond ? 18 : kMaxPrecision;
  return MakeCall(arithmetic::Subtract(), {to, from}, Type::Number(unit <= DatePart::kHour ? 9 : precision));
}

ExprPtr BindAddMonths(const FunctionCall& call) {
  const ExprPtr value = call.Temporal(0);
  if (value->type.id == TypeId::kTime) throw call.Mismatch();
  return Invoke("add_months", {value, call.Integer(1)}, value->type);
}

ExprPtr BindMonthsBetween(const FunctionCall& call) {
  return Invoke("months_between", {call.As(0, Type::Timestamp()), call.As(1, Type::Timestamp())},
                Type::Number(27, 6));
}

}  // namespace

void AddDateArithmetic(FunctionRegistry& registry) {
  using enum Behavior;
  registry.Implement<AddToDate>("date_add", kMonotonic);
  registry.Implement<AddToTimestamp>("time_add", kMonotonic);
  registry.Implement<AddToTimestamp>("clock_add", kTotal);
  registry.AddRule("DATEADD TIMEADD TIMESTAMPADD", {3, 3}, BindDateAdd, 0);
  registry.Implement<AddMonthsKeepingEnd>("add_months", kTotal);
  registry.AddRule("ADD_MONTHS", {2, 2}, BindAddMonths);

  registry.Implement<CalendarBoundaries>("date_diff", kTotal);
  registry.AddRule("DATEDIFF TIMEDIFF TIMESTAMPDIFF", {3, 3}, BindDateDiff, 0);
  registry.Implement<MonthsBetween>("months_between", kTotal);
  registry.AddRule("MONTHS_BETWEEN", {2, 2}, BindMonthsBetween);

  registry.AddScalar<NextDay>("NEXT_DAY", kFallible);
  registry.AddScalar<PreviousDay>("PREVIOUS_DAY", kFallible);
}

}  // namespace firn
