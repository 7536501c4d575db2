#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "data/vector_builder.h"
#include "storage/load/file_reader.h"

namespace firn {

/// The model or binary format that `format` gives for values of `type`; empty for the session's.
std::string_view SpellingOf(const Type& type, const FileFormat& format);

/// Enough of a value to find it by, as valid UTF-8.
std::string Excerpt(std::string_view bytes);

/// Turns text from a file into values of one of a request's fields, or into text if that is semi-structured.
/// Safe to use from any thread.
class FieldConverter {
 public:
  FieldConverter(const FileJob& job, size_t field);

  /// Appends one value for `row`: NULL if NULL_IF says so, or if it marks the row as bad.
  /// `valid_utf8` spares it the check.
  void Append(std::string_view text, bool valid_utf8, size_t row, VectorBuilder& out, BadRows& bad) const {
    for (const std::string& marker : null_markers_) {
      if (text == marker) {
        out.AppendNull();
        return;
      }
    }
    if (!valid_utf8 || parser_.Append(text, out) != ParseStatus::kOk) AppendWithCare(text, row, out, bad);
  }

 private:
  void AppendWithCare(std::string_view text, size_t row, VectorBuilder& out, BadRows& bad) const;
  LoadFault Describe(std::string_view text, ParseStatus status) const;
  std::string Hint(std::string_view text) const;

  const FileRequest& request_;
  size_t field_;
  Type type_;
  ValueParser parser_;
  std::vector<std::string> null_markers_;
};

}  // namespace firn
