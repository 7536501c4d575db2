#include "storage/load/csv_tokenizer.h"

#include <hwy/highway.h>

#include <algorithm>
#include <bit>

namespace firn {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The baseline's 16 lanes outrun the work done for each field, so no wider target is dispatched to.
constexpr hn::CappedTag<uint8_t, 16> kBytes;
constexpr size_t kLanes = hn::MaxLanes(kBytes);
constexpr size_t kBlockBytes = 64;

bool IsToken(const std::string& token, char c) { return !token.empty() && token[0] == c; }

CsvField MakeField(size_t begin, size_t end, bool enclosed = false, bool escaped = false) {
  return {static_cast<uint32_t>(begin), static_cast<uint32_t>(end - begin), enclosed, escaped};
}

void AddFlaw(CsvFlaw::Kind kind, size_t offset, CsvRecords& records) {
  records.flaws.push_back({kind, static_cast<uint32_t>(records.size()), static_cast<uint32_t>(offset)});
}

/// How many bytes at the start of `rest` an escape before them makes literal; 0 if the escape is itself data.
size_t EscapedBytes(const FileFormat& format, const std::string& escape, std::string_view rest) {
  if (format.record_delimiter == "\n" && rest.starts_with("\r\n")) return 2;
  for (const std::string* token :
       {&escape, &format.enclosure, &format.field_delimiter, &format.record_delimiter}) {
    if (!token->empty() && rest.starts_with(*token)) return token->size();
  }
  return 0;
}

}  // namespace

CsvTokenizer::CsvTokenizer(const FileFormat& format, std::string_view text, size_t begin, bool whole)
    : format_(format),
      text_(text),
      whole_(whole),
      line_records_(format.record_delimiter == "\n"),
      plain_(line_records_ && format.field_delimiter.size() == 1 && !format.trim_space),
      position_(begin),
      block_(begin) {
  uint8_t* special = specials_;
  for (const std::string* token : {&format.field_delimiter, &format.record_delimiter, &format.enclosure,
                                   &format.escape, &format.escape_unenclosed}) {
    *special++ = token->empty() ? '\n' : token->front();
  }
  mask_ = SpecialsAt(begin);
}

uint64_t CsvTokenizer::SpecialsAt(size_t offset) const {
  if (offset >= text_.size()) return 0;
  uint64_t mask = 0;
  for (size_t lane = 0; lane < kBlockBytes; lane += kLanes) {
    const auto bytes = hn::LoadU(kBytes, reinterpret_cast<const uint8_t*>(text_.data()) + offset + lane);
    auto found = hn::MaskFalse(kBytes);
    for (const uint8_t special : specials_) found = hn::Or(found, hn::Eq(bytes, hn::Set(kBytes, special)));
    mask |= hn::BitsFromMask(kBytes, found) << lane;
  }
  const size_t left = text_.size() - offset;
  return left < kBlockBytes ? mask & ((uint64_t{1} << left) - 1) : mask;
}

inline size_t CsvTokenizer::NextSpecial() {
  while (mask_ == 0) {
    if (block_ + kBlockBytes >= text_.size()) return text_.size();
    block_ += kBlockBytes;
    mask_ = SpecialsAt(block_);
  }
  const size_t offset = block_ + std::countr_zero(mask_);
  mask_ &= mask_ - 1;
  return offset;
}

/// Only forward: specials that were visited stay so.
inline void CsvTokenizer::Seek(size_t offset) {
  if (offset - block_ < kBlockBytes) {
    mask_ &= ~uint64_t{0} << (offset - block_);
  } else {
    block_ = offset;
    mask_ = SpecialsAt(offset);
  }
}

inline bool CsvTokenizer::Has(size_t offset, std::string_view token) const {
  return !token.empty() && offset < text_.size() && text_[offset] == token[0] &&
         (token.size() == 1 || text_.substr(offset).starts_with(token));
}

inline CsvTokenizer::Ending CsvTokenizer::TakeEnding(size_t offset) {
  Ending ending = Ending::kText;
  if (Has(offset, format_.record_delimiter)) {
    ending = Ending::kRecord;
    offset += format_.record_delimiter.size();
  } else if (Has(offset, format_.field_delimiter)) {
    ending = Ending::kField;
    offset += format_.field_delimiter.size();
  } else if (offset < text_.size()) {
    return Ending::kNone;
  }
  position_ = offset;
  Seek(offset);
  return ending;
}

inline size_t CsvTokenizer::SkipSpace(size_t offset) const {
  while (format_.trim_space && offset < text_.size() && (text_[offset] == ' ' || text_[offset] == '\t') &&
         !Has(offset, format_.field_delimiter) && !Has(offset, format_.record_delimiter)) {
    ++offset;
  }
  return offset;
}

inline size_t CsvTokenizer::BeforeCarriageReturn(size_t begin, size_t end) const {
  return line_records_ && end > begin && text_[end - 1] == '\r' ? end - 1 : end;
}

/// Reads fields for as long as they hold no enclosure or escape, and returns whether that ended the record.
inline bool CsvTokenizer::ReadPlainRecord(CsvRecords& records) {
  const char delimiter = format_.field_delimiter[0];
  size_t begin = position_;
  for (;;) {
    const size_t offset = NextSpecial();
    if (offset == text_.size()) break;
    if (text_[offset] == delimiter) {
      records.fields.push_back(MakeField(begin, offset));
      begin = offset + 1;
    } else if (text_[offset] == '\n') {
      records.fields.push_back(MakeField(begin, BeforeCarriageReturn(begin, offset)));
      position_ = offset + 1;
      return true;
    } else {
      mask_ |= uint64_t{1} << (offset - block_);
      break;
    }
  }
  position_ = begin;
  return false;
}

CsvTokenizer::Ending CsvTokenizer::ReadUnenclosed(CsvRecords& records) {
  const size_t begin = SkipSpace(position_);
  bool escaped = false;
  for (;;) {
    const size_t offset = NextSpecial();
    if (const Ending ending = TakeEnding(offset); ending != Ending::kNone) {
      size_t end = ending == Ending::kField ? offset : BeforeCarriageReturn(begin, offset);
      while (format_.trim_space && end > begin && (text_[end - 1] == ' ' || text_[end - 1] == '\t')) --end;
      records.fields.push_back(MakeField(begin, end, false, escaped));
      return ending;
    }
    if (IsToken(format_.escape_unenclosed, text_[offset])) {
      escaped = true;
      Seek(offset + 1 + EscapedBytes(format_, format_.escape_unenclosed, text_.substr(offset + 1)));
    }
  }
}

CsvTokenizer::Ending CsvTokenizer::ReadEnclosed(size_t open, CsvRecords& records) {
  bool escaped = false;
  size_t close = 0;
  for (Seek(open + 1);;) {
    close = NextSpecial();
    if (close == text_.size()) {
      AddFlaw(CsvFlaw::Kind::kUnclosedEnclosure, open, records);
      records.fields.push_back(MakeField(open, open));
      return TakeEnding(close);
    }
    if (text_[close] == format_.enclosure[0]) {
      if (!Has(close + 1, format_.enclosure)) break;
      escaped = true;
      Seek(close + 2);
    } else if (IsToken(format_.escape, text_[close])) {
      escaped = true;
      Seek(close + 1 + EscapedBytes(format_, format_.escape, text_.substr(close + 1)));
    } else if (!format_.multi_line && Has(close, format_.record_delimiter)) {
      AddFlaw(CsvFlaw::Kind::kLineBreakInField, close, records);
    }
  }

  size_t after = SkipSpace(close + 1);
  if (line_records_ && Has(after, "\r") && (after + 1 == text_.size() || text_[after + 1] == '\n')) ++after;
  if (const Ending ending = TakeEnding(after); ending != Ending::kNone) {
    records.fields.push_back(MakeField(open + 1, close, true, escaped));
    return ending;
  }
  AddFlaw(CsvFlaw::Kind::kTextAfterEnclosure, after, records);
  return ReadUnenclosed(records);
}

inline CsvTokenizer::Ending CsvTokenizer::ReadField(CsvRecords& records) {
  if (plain_ && ReadPlainRecord(records)) return Ending::kRecord;
  const size_t first = SkipSpace(position_);
  return Has(first, format_.enclosure) ? ReadEnclosed(first, records) : ReadUnenclosed(records);
}

bool CsvTokenizer::Next(size_t limit, CsvRecords& records) {
  records.fields.clear();
  records.first_field.resize(1);
  records.flaws.clear();
  records.begin = records.end = position_;
  while (records.size() < limit && position_ < text_.size()) {
    Ending ending = Ending::kField;
    while (ending == Ending::kField) ending = ReadField(records);
    if (ending == Ending::kText && !whole_) {
      std::erase_if(records.flaws, [&](const CsvFlaw& flaw) { return flaw.record == records.size(); });
      break;
    }
    records.end = position_;
    const CsvField& last = records.fields.back();
    const bool blank = records.fields.size() == records.first_field.back() + 1 && last.size == 0 &&
                       !last.enclosed &&
                       (records.flaws.empty() || records.flaws.back().record != records.size());
    if (blank && format_.skip_blank_lines) {
      records.fields.pop_back();
    } else {
      records.first_field.push_back(records.fields.size());
    }
  }
  return records.size() > 0;
}

void UnescapeCsvField(const FileFormat& format, std::string_view raw, bool enclosed, std::string& value) {
  const std::string& escape = enclosed ? format.escape : format.escape_unenclosed;
  value.clear();
  for (size_t at = 0; at < raw.size();) {
    size_t literal = 0;
    if (enclosed && raw[at] == format.enclosure[0]) {
      literal = 1;
    } else if (IsToken(escape, raw[at])) {
      literal = EscapedBytes(format, escape, raw.substr(at + 1));
    }
    if (literal == 0) {
      value += raw[at++];
    } else {
      value += raw.substr(at + 1, literal);
      at += 1 + literal;
    }
  }
}

size_t CountByte(std::string_view text, char byte) {
  // Runs short enough to count in one byte let the compiler keep the sums in byte lanes.
  constexpr size_t kRun = 240;
  size_t total = 0;
  for (; text.size() >= kRun; text.remove_prefix(kRun)) {
    uint8_t count = 0;
    for (size_t at = 0; at < kRun; ++at) count += static_cast<uint8_t>(text[at] == byte);
    total += count;
  }
  return total + std::ranges::count(text, byte);
}

}  // namespace firn
