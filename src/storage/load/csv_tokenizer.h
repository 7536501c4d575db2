#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/file_format.h"

namespace firn {

inline constexpr size_t kMaxRecordBytes = size_t{128} << 20;

/// Where a field's value is in the text, without its enclosure and what TRIM_SPACE removes.
struct CsvField {
  uint32_t begin;
  uint32_t size : 30;
  uint32_t enclosed : 1;
  uint32_t escaped : 1;  ///< It may hold an escape or a doubled enclosure.
};

/// A record that breaks the grammar. It still has fields, so that reading can go on after it.
struct CsvFlaw {
  enum class Kind : uint8_t { kTextAfterEnclosure, kUnclosedEnclosure, kLineBreakInField };
  Kind kind;
  uint32_t record;
  uint32_t offset;
};

/// Consecutive records of one text.
struct CsvRecords {
  size_t size() const { return first_field.size() - 1; }
  std::span<const CsvField> operator[](size_t record) const {
    return {fields.data() + first_field[record], fields.data() + first_field[record + 1]};
  }

  std::vector<CsvField> fields;
  std::vector<uint32_t> first_field = {0};  ///< For each record, and one past the last.
  std::vector<CsvFlaw> flaws;
  size_t begin = 0;  ///< The part of the text that they cover.
  size_t end = 0;
};

/// Finds records and fields. An enclosure counts only at the start of a field; within an enclosed field it is
/// written twice or follows ESCAPE. Elsewhere ESCAPE_UNENCLOSED_FIELD makes a delimiter literal.
class CsvTokenizer {
 public:
  /// `text` is under 1 GB, padded like a Buffer, and has a record starting at `begin`. Unless it is `whole`,
  /// more follows, and a record that might go on past it is left unread.
  CsvTokenizer(const FileFormat& format, std::string_view text, size_t begin, bool whole);

  /// Replaces `records` with the next `limit` or fewer; false if there were none.
  bool Next(size_t limit, CsvRecords& records);

 private:
  enum class Ending : uint8_t { kNone, kField, kRecord, kText };

  /// The next byte that may be a delimiter, enclosure or escape, or the end of the text.
  size_t NextSpecial();
  uint64_t SpecialsAt(size_t offset) const;
  void Seek(size_t offset);

  bool Has(size_t offset, std::string_view token) const;
  /// What starts at `offset`; if it ends a field, moves past it.
  Ending TakeEnding(size_t offset);
  bool ReadPlainRecord(CsvRecords& records);
  Ending ReadField(CsvRecords& records);
  Ending ReadUnenclosed(CsvRecords& records);
  Ending ReadEnclosed(size_t open, CsvRecords& records);
  size_t SkipSpace(size_t offset) const;
  /// `end` without the carriage return of a CRLF.
  size_t BeforeCarriageReturn(size_t begin, size_t end) const;

  const FileFormat& format_;
  const std::string_view text_;
  const bool whole_;
  const bool line_records_;  // Records end with LF or CRLF.
  const bool plain_;         // ReadPlainRecord applies.
  uint8_t specials_[5];

  size_t position_;  // Of the next field.
  size_t block_ = 0;
  uint64_t mask_ = 0;  // The specials not yet visited in the 64 bytes from block_.
};

/// The value of a field that is `escaped`.
void UnescapeCsvField(const FileFormat& format, std::string_view raw, bool enclosed, std::string& value);

size_t CountByte(std::string_view text, char byte);

}  // namespace firn
