#include "data/value_text.h"

#include <fmt/format.h>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "data/calendar.h"
#include "data/scalar_text.h"
#include "data/utf8.h"
#include "data/variant/json.h"
#include "data/vector_builder.h"

namespace firn {
namespace {

constexpr ErrorKind kFormatMismatch{100096, "22007"};
constexpr ErrorKind kBadBinaryFormat{100114, "22007"};
constexpr size_t kMaxQuotedCharacters = 200;

std::string_view Get(const TextParameters& parameters, std::string_view name, std::string_view otherwise) {
  const auto found = parameters.find(name);
  return found == parameters.end() ? otherwise : std::string_view(found->second);
}

bool IsAuto(std::string_view format) { return format.empty() || EqualsIgnoringCase(format, "AUTO"); }
bool IsTemporal(const Type& type) {
  return type.id == TypeId::kDate || type.id == TypeId::kTime || type.is_timestamp();
}

BinaryFormat GetBinaryFormat(std::string_view name) {
  if (const auto format = FindBinaryFormat(name)) return *format;
  throw Error(kBadBinaryFormat,
              fmt::format("Invalid binary format string '{}': Must be 'HEX', 'BASE64', or 'UTF-8'", name));
}

std::string_view InputFormat(const Type& type, const TextParameters& parameters) {
  if (type.id == TypeId::kDate) return Get(parameters, "DATE_INPUT_FORMAT", "");
  return Get(parameters, type.id == TypeId::kTime ? "TIME_INPUT_FORMAT" : "TIMESTAMP_INPUT_FORMAT", "");
}

std::string_view OutputFormat(const Type& type, const TextParameters& parameters) {
  const auto get = [&](std::string_view name, std::string_view otherwise) {
    const std::string_view format = Get(parameters, name, "");
    return IsAuto(format) ? otherwise : format;
  };
  if (type.id == TypeId::kDate) return get("DATE_OUTPUT_FORMAT", "YYYY-MM-DD");
  if (type.id == TypeId::kTime) return get("TIME_OUTPUT_FORMAT", "HH24:MI:SS");
  const std::string_view general = get("TIMESTAMP_OUTPUT_FORMAT", "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM");
  if (type.id == TypeId::kTimestampLtz) return get("TIMESTAMP_LTZ_OUTPUT_FORMAT", general);
  if (type.id == TypeId::kTimestampTz) return get("TIMESTAMP_TZ_OUTPUT_FORMAT", general);
  const std::string_view own = Get(parameters, "TIMESTAMP_NTZ_OUTPUT_FORMAT", "YYYY-MM-DD HH24:MI:SS.FF3");
  return IsAuto(own) ? general : own;
}

/// A short way for YYYY-MM-DD, which most dates in files are.
std::optional<int32_t> ReadIsoDate(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  bool all_digits = true;
  const auto pair = [&](size_t at) {
    all_digits &= IsDigit(text[at]) && IsDigit(text[at + 1]);
    return ((text[at] - '0') * 10) + (text[at + 1] - '0');
  };
  const CivilDate date{.year = (pair(0) * 100) + pair(2), .month = pair(5), .day = pair(8)};
  const bool valid = all_digits && date.year > 0 && date.month >= 1 && date.month <= 12 && date.day >= 1 &&
                     date.day <= DaysInMonth(date.year, date.month);
  return valid ? std::optional(ToDays(date)) : std::nullopt;
}

}  // namespace

const TimeZone& SessionTimeZone(const TextParameters& parameters) {
  return TimeZone::Get(Get(parameters, "TIMEZONE", kDefaultTimeZone));
}

ValueParser::ValueParser(const Type& type, const TextParameters& parameters, std::string_view format)
    : type_(type) {
  if (type.id == TypeId::kBinary) {
    binary_format_ = GetBinaryFormat(format.empty() ? Get(parameters, "BINARY_INPUT_FORMAT", "HEX") : format);
  }
  if (!IsTemporal(type)) return;
  if (type.id == TypeId::kTimestampLtz || type.id == TypeId::kTimestampTz)
    zone_ = &SessionTimeZone(parameters);
  if (!IsAuto(format)) model_ = format;
  if (format.empty()) format = InputFormat(type, parameters);
  if (!IsAuto(format)) format_.emplace(format);
  Int128 year = 0;
  if (ParseDecimal(Get(parameters, "TWO_DIGIT_CENTURY_START", ""), 4, 0, year) == ParseStatus::kOk) {
    century_start_ = static_cast<int32_t>(year);
  }
}

Int128 ValueParser::FromWallTime(const WallTime& time) const {
  if (type_.id == TypeId::kDate) return time.days;
  if (type_.id == TypeId::kTime) return TruncateNanos(time.nanos, type_.scale);
  const Int128 local = TruncateNanos(JoinTimestamp(time.days, time.nanos), type_.scale);
  if (type_.id == TypeId::kTimestampNtz) return local;
  if (type_.id == TypeId::kTimestampLtz) {
    return time.offset ? local - (*time.offset * kNanosPerSecond) : zone_->ToUtc(local);
  }
  const int32_t minutes = (time.offset ? *time.offset : zone_->OffsetOfLocal(local)) / 60;
  return PackTimestampTz(local - (minutes * kNanosPerMinute), minutes);
}

std::optional<Int128> ValueParser::ParseTemporal(std::string_view text) const {
  if (format_) {
    const std::optional<WallTime> time = format_->Parse(text, century_start_);
    return time ? std::optional(FromWallTime(*time)) : std::nullopt;
  }
  if (type_.id == TypeId::kTime) {
    if (const auto nanos = DetectTime(text)) return TruncateNanos(*nanos, type_.scale);
  } else if (const auto time = DetectTimestamp(text)) {
    return FromWallTime(*time);
  }
  const std::optional<Int128> instant = DetectEpoch(text);
  if (!instant) return std::nullopt;
  const int32_t offset = zone_ == nullptr ? 0 : zone_->OffsetAt(*instant) / 60 * 60;
  const auto [days, nanos] = SplitTimestamp(*instant + (offset * kNanosPerSecond));
  return FromWallTime({days, nanos, offset});
}

ParseStatus ValueParser::ParseInteger(std::string_view text, Int128& value) const {
  if (type_.id == TypeId::kNumber) return ParseDecimal(text, type_.precision, type_.scale, value);
  if (type_.id == TypeId::kBoolean) {
    const std::optional<bool> truth = ParseBoolean(text);
    value = truth.value_or(false) ? 1 : 0;
    return truth ? ParseStatus::kOk : ParseStatus::kMalformed;
  }
  if (type_.id == TypeId::kDate && !format_) {
    if (const std::optional<int32_t> days = ReadIsoDate(text)) {
      value = *days;
      return ParseStatus::kOk;
    }
  }
  const std::optional<Int128> parsed = ParseTemporal(text);
  value = parsed.value_or(0);
  return parsed ? ParseStatus::kOk : ParseStatus::kMalformed;
}

ParseStatus ValueParser::Append(std::string_view text, VectorBuilder& out) const {
  if (type_.representation() == Representation::kInteger) {
    Int128 value = 0;
    const ParseStatus status = ParseInteger(text, value);
    if (status == ParseStatus::kOk) out.AppendInteger(value);
    return status;
  }
  if (type_.id == TypeId::kFloat) {
    const std::optional<double> value = ParseDouble(text);
    if (!value) return ParseStatus::kMalformed;
    out.AppendDouble(*value);
  } else if (type_.id == TypeId::kText) {
    if (text.size() > type_.length && CountCharacters(text) > type_.length) return ParseStatus::kOutOfRange;
    out.AppendString(text);
  } else if (type_.id == TypeId::kBinary) {
    std::string bytes;
    if (!DecodeBinary(text, binary_format_, bytes)) return ParseStatus::kMalformed;
    if (bytes.size() > type_.length) return ParseStatus::kOutOfRange;
    out.AppendString(bytes);
  } else {
    throw NotImplemented(type_.ToString());
  }
  return ParseStatus::kOk;
}

Value ValueParser::Parse(std::string_view text) const {
  VectorBuilder builder(type_);
  const ParseStatus status = Append(text, builder);
  if (status != ParseStatus::kOk) throw Failure(text, status);
  return builder.Finish().ValueAt(0);
}

Error ValueParser::Failure(std::string_view text, ParseStatus status) const {
  std::string shown = RepairUtf8(text);
  if (const size_t cut = CharacterOffset(shown, kMaxQuotedCharacters); cut < shown.size()) {
    shown.replace(cut, std::string::npos, "...");
  }
  const auto unrecognized = [&](ErrorKind kind, std::string_view what) {
    if (model_.empty()) return Error(kind, fmt::format("{} '{}' is not recognized", what, shown));
    return Error(kFormatMismatch,
                 fmt::format("Can't parse '{}' as {} with format '{}'", shown, AsciiLower(what), model_));
  };
  switch (type_.id) {
    case TypeId::kBoolean:
      return unrecognized(errors::kBadBoolean, "Boolean value");
    case TypeId::kNumber:
    case TypeId::kFloat:
      if (status == ParseStatus::kMalformed) return unrecognized(errors::kBadNumber, "Numeric value");
      return {errors::kNumberTextRange, fmt::format("Numeric value '{}' is out of range", shown)};
    case TypeId::kText:
      return {errors::kTextTooLong, fmt::format("String '{}' is too long and would be truncated", shown)};
    case TypeId::kBinary:
      if (status == ParseStatus::kOutOfRange) {
        return {errors::kTextTooLong,
                fmt::format("Binary value '{}' is too long and would be truncated", shown)};
      }
      return {errors::kBadBinary,
              fmt::format("The following string is not a legal {}-encoded value: '{}'",
                          binary_format_ == BinaryFormat::kHex ? "hex" : "base64", shown)};
    case TypeId::kDate:
      return unrecognized(errors::kBadDate, "Date");
    case TypeId::kTime:
      return unrecognized(errors::kBadTime, "Time");
    default:
      return unrecognized(errors::kBadTimestamp, "Timestamp");
  }
}

ValuePrinter::ValuePrinter(const Type& type, const TextParameters& parameters, std::string_view format)
    : type_(type) {
  if (type.id == TypeId::kBinary) {
    binary_format_ =
        GetBinaryFormat(format.empty() ? Get(parameters, "BINARY_OUTPUT_FORMAT", "HEX") : format);
  }
  if (IsTemporal(type)) format_.emplace(IsAuto(format) ? OutputFormat(type, parameters) : format);
  if (type.id == TypeId::kTimestampLtz) zone_ = &SessionTimeZone(parameters);
}

void ValuePrinter::PrintInteger(Int128 value, std::string& out) const {
  if (type_.id == TypeId::kBoolean) {
    out += value != 0 ? "true" : "false";
    return;
  }
  if (!format_) {
    char text[kMaxDecimalChars];
    out.append(text, WriteDecimal(value, type_.scale, text));
    return;
  }
  WallTime time;
  if (type_.id == TypeId::kDate) {
    value *= kNanosPerDay;
  } else if (type_.id == TypeId::kTimestampLtz) {
    time.offset = zone_->OffsetAt(value);
    time.zone_name = zone_->AbbreviationAt(value);
  } else if (type_.id == TypeId::kTimestampTz) {
    time.offset = TimestampTzOffsetMinutes(value) * 60;
    value = TimestampTzInstant(value);
  }
  const DayAndTime local = SplitTimestamp(value + (time.offset.value_or(0) * kNanosPerSecond));
  time.days = local.days;
  time.nanos = local.nanos;
  format_->Print(time, type_.id == TypeId::kDate ? 9 : type_.scale, out);
}

void ValuePrinter::PrintString(std::string_view value, std::string& out) const {
  if (type_.is_semi_structured()) {
    JsonPrinter().PrintCompact(Variant(value), out);
  } else if (type_.id == TypeId::kText) {
    out += value;
  } else if (!EncodeBinary(value, binary_format_, out)) {
    throw Error(errors::kBadBinary,
                fmt::format("Invalid UTF8 detected while decoding '{}'", RepairUtf8(value)));
  }
}

void ValuePrinter::Print(const Value& value, std::string& out) const {
  if (value.is_integer()) {
    PrintInteger(value.integer(), out);
  } else if (value.is_double()) {
    out += FormatDouble(value.real());
  } else {
    PrintString(value.string(), out);
  }
}

std::string FormatValue(const Value& value, const Type& type, const TextParameters& parameters) {
  if (value.is_null()) return "NULL";
  std::string text;
  ValuePrinter(type, parameters).Print(value, text);
  return text;
}

}  // namespace firn
