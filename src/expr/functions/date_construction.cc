// Making dates and times: from parts, from the statement's clock, and in other zones.

#include "expr/function_registry.h"
#include "expr/functions/families.h"
#include "expr/functions/temporal.h"
#include "expr/typing.h"

namespace firn {
namespace {

constexpr Type kLtz = Type::Timestamp(TypeId::kTimestampLtz);
constexpr Type kTz = Type::Timestamp(TypeId::kTimestampTz);

struct StatementTime {
  StatementTime(const Expr& /*call*/, const Settings& settings) : nanos(settings.statement_time) {}
  int64_t operator()() const { return nanos; }

  int64_t nanos;
};

ExprPtr Now(const FunctionCall& call, Type type) {
  if (call.size() > 0) type.scale = static_cast<uint8_t>(call.ConstantInteger(0, 0, 9));
  return BindCast(Invoke("current_timestamp", {}, kLtz), type, CastMode::kExplicit, call.settings());
}

// A part that is too large or small carries over into the next.
Date DateFromParts(int64_t year, int64_t month, int64_t day) {
  return {CheckedDays(FirstOfMonth((Int128{year} * 12) + month - 1) + day - 1)};
}

Int128 Duration(int64_t hour, int64_t minute, int64_t second, int64_t nanos) {
  return (((((Int128{hour} * 60) + minute) * 60) + second) * kNanosPerSecond) + nanos;
}

int64_t TimeFromParts(int64_t hour, int64_t minute, int64_t second, int64_t nanos) {
  return static_cast<int64_t>(FloorRemainder(Duration(hour, minute, second, nanos), kNanosPerDay));
}

Int128 TimestampFromParts(int64_t year, int64_t month, int64_t day, int64_t hour, int64_t minute,
                          int64_t second, int64_t nanos) {
  return CheckedTimestamp(JoinTimestamp(DateFromParts(year, month, day).days, 0) +
                          Duration(hour, minute, second, nanos));
}

Int128 DateAndTime(Date date, int64_t nanos) { return JoinTimestamp(date.days, nanos); }

class NamedZone {
 public:
  const TimeZone& Get(std::string_view name) {
    return *last_.Get(name, [&] { return &TimeZone::Get(name); });
  }

 private:
  LastMade<const TimeZone*> last_;
};

struct WallTimeInZone {
  Int128 operator()(Int128 wall, std::string_view name) {
    return WallClock::AtOffset(wall, zone.Get(name).OffsetOfLocal(wall) / 60);
  }
  NamedZone zone;
};

struct InstantInZone {
  Int128 operator()(Int128 instant, std::string_view name) {
    return PackTimestampTz(instant, zone.Get(name).OffsetAt(instant) / 60);
  }
  NamedZone zone;
};

struct BetweenZones {
  Int128 operator()(Int128 wall, std::string_view from, std::string_view to) {
    return target.Get(to).ToLocal(source.Get(from).ToUtc(wall));
  }
  NamedZone source;
  NamedZone target;
};

ExprPtr BindTimestampFromParts(const FunctionCall& call) {
  const Type type = Type::Timestamp(TimestampKindNamed(call.name(), call.settings()));
  ExprPtr wall;
  if (call.size() == 2) {
    wall = Invoke("date_and_time", {call.As(0, Type::Date()), call.As(1, Type::Time())}, Type::Timestamp());
  } else {
    if (call.size() < 6 || (call.size() == 8 && type != kTz)) throw call.Mismatch();
    std::vector<ExprPtr> parts(7, MakeInteger(0));
    for (size_t i = 0; i < parts.size() && i < call.size(); ++i) parts[i] = call.Integer(i);
    wall = Invoke("timestamp_from_parts", std::move(parts), Type::Timestamp());
  }
  if (call.size() == 8) return Invoke("wall_time_in_zone", {wall, call.Text(7)}, kTz);
  return BindCast(wall, type, CastMode::kExplicit, call.settings());
}

ExprPtr BindConvertTimezone(const FunctionCall& call) {
  if (call.size() == 2) return Invoke("instant_in_zone", {call.As(1, kLtz), call.Text(0)}, kTz);
  return Invoke("between_zones", {call.As(2, Type::Timestamp()), call.Text(0), call.Text(1)},
                Type::Timestamp());
}

}  // namespace

void AddDateConstruction(FunctionRegistry& registry) {
  using enum Behavior;
  using Call = const FunctionCall&;
  registry.Implement<StatementTime>("current_timestamp", kTotal);
  registry.AddRule("CURRENT_TIMESTAMP LOCALTIMESTAMP GETDATE SYSTIMESTAMP", {0, 1},
                   [](Call call) { return Now(call, kLtz); });
  registry.AddRule("CURRENT_TIME LOCALTIME", {0, 1}, [](Call call) { return Now(call, Type::Time()); });
  registry.AddRule("CURRENT_DATE", {0, 0}, [](Call call) { return Now(call, Type::Date()); });
  registry.AddRule("SYSDATE", {0, 0},
                   [](Call call) { return Invoke("retype", {Now(call, kLtz)}, Type::Timestamp()); });

  registry.AddScalar<DateFromParts>("DATE_FROM_PARTS DATEFROMPARTS", kFallible);
  registry.AddScalar<TimeFromParts>("TIME_FROM_PARTS TIMEFROMPARTS", kTotal)
      .Defaults({Value::Integer(0)})
      .Returns(Type::Time());
  registry.Implement<TimestampFromParts>("timestamp_from_parts", kFallible);
  registry.Implement<DateAndTime>("date_and_time", kMonotonic);
  registry.Implement<WallTimeInZone>("wall_time_in_zone", kFallible);
  registry.AddRule(
      "TIMESTAMP_FROM_PARTS TIMESTAMP_NTZ_FROM_PARTS TIMESTAMP_LTZ_FROM_PARTS TIMESTAMP_TZ_FROM_PARTS "
      "TIMESTAMPFROMPARTS TIMESTAMPNTZFROMPARTS TIMESTAMPLTZFROMPARTS TIMESTAMPTZFROMPARTS",
      {2, 8}, BindTimestampFromParts);

  registry.Implement<InstantInZone>("instant_in_zone", kFallible);
  registry.Implement<BetweenZones>("between_zones", kFallible);
  registry.AddRule("CONVERT_TIMEZONE", {2, 3}, BindConvertTimezone);
}

}  // namespace firn
