#pragma once

#include <cstddef>
#include <string>

#include "data/variant/json.h"
#include "storage/load/field_converter.h"

namespace firn {

/// Turns semi-structured values from a file into values of one of a request's fields. A scalar field reads a
/// value's text, so the format's options apply. For one thread at a time.
class VariantConverter {
 public:
  VariantConverter(const FileJob& job, size_t field);

  /// Appends one value for `row`: NULL if it marks the row as bad.
  void Append(Variant value, size_t row, VectorBuilder& out, BadRows& bad);
  /// Converts a column of JSON texts.
  Vector ParseJson(const Vector& texts, BadRows& bad);

 private:
  void AppendWhole(Variant value, size_t row, VectorBuilder& out, BadRows& bad);

  const FileFormat& format_;
  size_t field_;
  Type type_;
  std::vector<std::string> null_markers_;
  FieldConverter from_text_;
  JsonPrinter printer_;
  std::string scratch_;
};

}  // namespace firn
