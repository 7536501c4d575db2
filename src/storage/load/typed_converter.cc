#include "storage/load/typed_converter.h"

#include "base/ascii.h"
#include "data/calendar.h"
#include "data/scalar_text.h"
#include "data/utf8.h"

namespace firn {
namespace {

ValuePrinter ExactPrinter(const Type& type) {
  const std::string fraction = type.scale == 0 ? "" : ".FF" + std::to_string(type.scale);
  std::string model;
  if (type.id == TypeId::kTime) model = "HH24:MI:SS" + fraction;
  if (type.is_timestamp()) model = "YYYY-MM-DD HH24:MI:SS" + fraction;
  if (type.id == TypeId::kTimestampLtz) model += " TZH:TZM";
  return {type, {{"TIMEZONE", "UTC"}}, model};
}

}  // namespace

TypedConverter::TypedConverter(const FileJob& job, size_t field, const Type& source)
    : format_(job.request.format),
      source_(source),
      target_(job.request.fields[field].type),
      from_text_(job, field),
      printer_(ExactPrinter(source)),
      zone_(SessionTimeZone(job.parameters)) {}

Vector TypedConverter::Convert(Vector values, BadRows& bad) const {
  if (HoldsAsIs(values)) return values;
  VectorBuilder out(target_, values.size());
  for (size_t row = 0; row < values.size(); ++row) {
    if (values.IsNull(row)) {
      out.AppendNull();
    } else if (!AppendDirectly(values, row, out)) {
      AppendThroughText(values, row, out, bad);
    }
  }
  return out.Finish();
}

bool TypedConverter::HoldsAsIs(const Vector& values) const {
  if (source_.id != target_.id) return false;
  switch (target_.id) {
    case TypeId::kNumber:
      return source_.scale == target_.scale && CountDigits(values.bounds().min) <= target_.precision &&
             CountDigits(values.bounds().max) <= target_.precision;
    case TypeId::kText:
    case TypeId::kBinary:
      if (format_.trim_space || format_.null_if) return false;
      for (const StringRef& value : std::span(values.data<StringRef>(), values.size())) {
        if (value.size() > target_.length) return false;
        if (target_.id == TypeId::kText && !IsValidUtf8(value.view())) return false;
      }
      return true;
    default:
      return source_.scale <= target_.scale;
  }
}

/// `nanos` is a date's or timestamp's.
std::optional<Int128> TypedConverter::ConvertInstant(Int128 nanos) const {
  if (target_.id == TypeId::kDate) return SplitTimestamp(nanos).days;
  nanos = TruncateNanos(nanos, target_.scale);
  if (target_.id == TypeId::kTime && source_.id != TypeId::kDate) return SplitTimestamp(nanos).nanos;
  if (target_.id == TypeId::kTimestampNtz) return nanos;
  const int32_t offset = source_.id == TypeId::kTimestampLtz ? 0 : zone_.OffsetOfLocal(nanos);
  const Int128 utc = nanos - (Int128{offset} * kNanosPerSecond);
  if (target_.id == TypeId::kTimestampLtz) return utc;
  if (target_.id == TypeId::kTimestampTz) return PackTimestampTz(utc, offset / 60);
  return std::nullopt;
}

bool TypedConverter::AppendDirectly(const Vector& values, size_t row, VectorBuilder& out) const {
  if (source_.representation() == Representation::kString) {
    if (source_.id != TypeId::kBinary || target_.id != TypeId::kBinary) return false;
    const std::string_view bytes = values.StringAt(row).view();
    if (bytes.size() > target_.length) return false;
    out.AppendString(bytes);
    return true;
  }
  std::optional<Int128> result;
  if (source_.id == TypeId::kFloat) {
    const double value = values.DoubleAt(row);
    if (target_.id == TypeId::kNumber) result = DoubleToDecimal(value, target_.precision, target_.scale);
    if (target_.id == TypeId::kBoolean && !__builtin_isnan(value)) result = value != 0;
  } else if (const Int128 value = values.IntegerAt(row);
             source_.id == TypeId::kNumber || source_.id == TypeId::kBoolean) {
    if (target_.id == TypeId::kFloat) {
      out.AppendDouble(DecimalToDouble(value, source_.scale));
      return true;
    }
    if (target_.id == TypeId::kNumber)
      result = RescaleDecimal(value, source_.scale, target_.scale, target_.precision);
    if (target_.id == TypeId::kBoolean) result = value != 0;
  } else if (source_.id == TypeId::kTime) {
    if (target_.id == TypeId::kTime) result = TruncateNanos(value, target_.scale);
  } else {
    result = ConvertInstant(source_.id == TypeId::kDate ? value * kNanosPerDay : value);
  }
  if (result) out.AppendInteger(*result);
  return result.has_value();
}

void TypedConverter::AppendThroughText(const Vector& values, size_t row, VectorBuilder& out,
                                       BadRows& bad) const {
  if (source_.id == TypeId::kText) {
    const std::string_view text = values.StringAt(row).view();
    from_text_.Append(format_.trim_space ? TrimSpace(text) : text, IsValidUtf8(text), row, out, bad);
    return;
  }
  std::string text;
  if (source_.id == TypeId::kFloat) {
    text = FormatDoubleExactly(values.DoubleAt(row));
  } else if (source_.id == TypeId::kBinary) {
    printer_.PrintString(values.StringAt(row).view(), text);
  } else {
    printer_.PrintInteger(values.IntegerAt(row), text);
  }
  from_text_.Append(text, true, row, out, bad);
}

}  // namespace firn
