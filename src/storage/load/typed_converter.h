#pragma once

#include <cstddef>
#include <optional>

#include "storage/load/field_converter.h"

namespace firn {

/// Turns a column that has a type in its file into values of one of a request's fields. Where no rule of
/// numbers or times applies, a value converts as its text would. Safe to use from any thread.
class TypedConverter {
 public:
  /// A `source` of text need not be valid UTF-8, and one of TIMESTAMP_LTZ is taken to be seen from UTC.
  TypedConverter(const FileJob& job, size_t field, const Type& source);

  /// Requires: `values` is flat.
  Vector Convert(Vector values, BadRows& bad) const;

 private:
  bool HoldsAsIs(const Vector& values) const;
  /// False if no rule applies, or the value does not fit.
  bool AppendDirectly(const Vector& values, size_t row, VectorBuilder& out) const;
  std::optional<Int128> ConvertInstant(Int128 nanos) const;
  void AppendThroughText(const Vector& values, size_t row, VectorBuilder& out, BadRows& bad) const;

  const FileFormat& format_;
  Type source_;
  Type target_;
  FieldConverter from_text_;
  ValuePrinter printer_;
  const TimeZone& zone_;
};

}  // namespace firn
