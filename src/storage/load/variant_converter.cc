#include "storage/load/variant_converter.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "data/scalar_text.h"

namespace firn {

VariantConverter::VariantConverter(const FileJob& job, size_t field)
    : format_(job.request.format),
      field_(field),
      type_(job.request.fields[field].type),
      null_markers_(NullMarkers(format_)),
      from_text_(job, field) {}

void VariantConverter::Append(Variant value, size_t row, VectorBuilder& out, BadRows& bad) {
  const VariantKind kind = value.kind();
  if (kind == VariantKind::kUndefined || (kind == VariantKind::kNull && type_.id != TypeId::kVariant)) {
    out.AppendNull();
  } else if (type_.is_semi_structured()) {
    AppendWhole(value, row, out, bad);
  } else if (kind == VariantKind::kText) {
    from_text_.Append(format_.trim_space ? TrimSpace(value.string()) : value.string(), true, row, out, bad);
  } else if (kind == VariantKind::kBoolean && type_.is_numeric()) {
    from_text_.Append(value.integer() != 0 ? "1" : "0", true, row, out, bad);
  } else if (kind == VariantKind::kNumber && type_.id == TypeId::kBoolean) {
    out.AppendInteger(value.integer() != 0 ? 1 : 0);
  } else {
    scratch_ = kind == VariantKind::kDouble ? FormatDoubleExactly(value.real()) : "";
    if (scratch_.empty()) printer_.PrintBare(value, scratch_);
    from_text_.Append(scratch_, true, row, out, bad);
  }
}

void VariantConverter::AppendWhole(Variant value, size_t row, VectorBuilder& out, BadRows& bad) {
  if (value.is(VariantKind::kText) && std::ranges::contains(null_markers_, value.string())) {
    out.AppendNull();
  } else if (type_.id == TypeId::kObject && !value.is(VariantKind::kObject)) {
    out.AppendNull();
    bad.Mark(row, field_, [&] {
      scratch_.clear();
      printer_.PrintCompact(value, scratch_);
      return FaultOf(
          Error(errors::kVariantCast, "Failed to cast variant value " + Excerpt(scratch_) + " to OBJECT"));
    });
  } else if (type_.id == TypeId::kArray && !value.is(VariantKind::kArray)) {
    ContainerBuilder array;
    array.Add(value);
    scratch_.clear();
    array.FinishArray(scratch_);
    out.AppendString(scratch_);
  } else {
    out.AppendString(value);
  }
}

Vector VariantConverter::ParseJson(const Vector& texts, BadRows& bad) {
  JsonParser parser;
  VectorBuilder out(type_, texts.size());
  std::string value;
  for (size_t row = 0; row < texts.size(); ++row) {
    value.clear();
    if (!texts.IsNull(row) && !parser.Parse(texts.StringAt(row).view(), value)) {
      value.clear();
      bad.Mark(row, field_, [&] {
        return FaultOf(Error(errors::kBadJson, "Error parsing JSON: " + Excerpt(texts.StringAt(row).view())),
                       "Not JSON: " + parser.problem() + ".");
      });
    }
    Append(Variant(value), row, out, bad);
  }
  return out.Finish();
}

}  // namespace firn
