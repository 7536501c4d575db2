#include "cli/load/sheet.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/ascii.h"
#include "cli/load/spellings.h"
#include "data/utf8.h"
#include "storage/load/csv_record_stream.h"
#include "storage/load/field_converter.h"
#include "storage/load/file_reader.h"

namespace firn {
namespace {

constexpr size_t kSampleRecords = 200;
constexpr size_t kSniffBytes = size_t{1} << 20;
constexpr size_t kLongestUnit = 12;

using Record = Sheet::Record;

size_t CountFilled(const Record& record) {
  return std::ranges::count_if(record, [](const std::string& field) { return !field.empty(); });
}

size_t CountNames(const Record& record) {
  std::set<std::string_view> names(record.begin(), record.end());
  return names.size() - names.count("");
}

bool IsBlank(const Record& record) {
  return CountFilled(record) == 0 || (record.size() == 1 && record[0].starts_with("```"));
}

bool HasTyped(const Record& record) {
  return std::ranges::any_of(record,
                             [](const std::string& field) { return IsValidUtf8(field) && IsTyped(field); });
}

/// Whether `row` has a short word over each value of `next` that is not text, as a row of units does.
bool IsUnitsRow(const Record& row, const Record& next) {
  if (row.size() != next.size() || HasTyped(row)) return false;
  size_t units = 0;
  for (size_t index = 0; index < row.size(); ++index) {
    if (row[index].empty() || MeansNull(row[index])) continue;
    if (row[index].size() > kLongestUnit || !HasTyped({next[index]})) return false;
    ++units;
  }
  return units > 0;
}

bool IsTotalsRow(const Record& row) {
  static const RE2 kLabel("(?i)((grand )?totals?|sum|summe|gesamt):?");
  const auto label = std::ranges::find_if(row, [](const std::string& field) { return !field.empty(); });
  return RE2::FullMatch(*label, kLabel) && HasTyped(row);
}

/// The most common number of fields, and how many of `lines` have it.
template <class Lines>
std::pair<size_t, size_t> UsualWidth(const Lines& lines) {
  std::map<size_t, size_t> counts;
  for (const auto& line : lines) ++counts[line.fields.size()];
  std::pair<size_t, size_t> usual;
  for (const auto& [width, count] : counts) {
    if (count >= usual.second) usual = {width, count};
  }
  return usual;
}

bool IsAllUtf8(DecompressedInput& input, std::string text) {
  for (size_t count = 1; count > 0;) {
    // The last character may be cut short.
    size_t whole = text.size() - std::min<size_t>(text.size(), 4);
    while (whole > 0 && text.size() - whole < 8 && IsContinuationByte(text[whole])) --whole;
    if (!IsValidUtf8(std::string_view(text).substr(0, whole))) return false;
    text.erase(0, whole);
    const size_t kept = text.size();
    text.resize(kept + kSniffBytes);
    count = input.Read(std::span(text).subspan(kept));
    text.resize(kept + count);
  }
  return IsValidUtf8(text);
}

}  // namespace

Sheet::Sheet(ObjectStore& store, const StagedFile& file, const SheetHints& hints)
    : store_(store), file_(file), format_{.trim_space = true, .enclosure = "\"", .escape_unenclosed = ""} {
  DetectEncoding(hints.encoding);
  DetectSeparator(hints);
  const std::vector<Line> sample = Sample(first_line_ - 1);
  if (sample.empty()) {
    ForEachRow([](const Record&, uint64_t) {});  // It says why, if the first record is malformed.
    throw BadFile("The file is empty");
  }
  FindHeader(sample, hints);
}

void Sheet::DetectEncoding(const std::string& hint) {
  if (!hint.empty()) {
    const std::optional<std::string> encoding = FindEncoding(hint);
    if (!encoding) throw BadFile(fmt::format("--encoding {} is not known", hint));
    format_.encoding = *encoding;
    return;
  }
  DecompressedInput input(store_, file_, FileCompression::kAuto);
  std::string head(4, '\0');
  head.resize(input.Read(head));
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF") || head.contains('\0')) {
    format_.encoding = "UTF16";  // A byte order mark, or else the zeros, tell which kind.
  } else if (!IsAllUtf8(input, head)) {
    format_.encoding = "WINDOWS1252";
    notes_.emplace_back("not UTF-8, so read as Windows-1252 (--encoding names another)");
  }
}

void Sheet::DetectSeparator(const SheetHints& hints) {
  std::string head(kSniffBytes, '\0');
  head.resize(TextInput(store_, file_, format_).Read(head));
  if (!head.contains('\n') && head.contains('\r')) format_.record_delimiter = "\r";
  first_line_ = hints.skip + 1;

  std::string best = hints.separator == "\\t" ? "\t" : hints.separator;
  if (std::string named; RE2::PartialMatch(head, R"(\A"?sep=([,;|\t]))", &named)) {
    if (best.empty()) best = named;
    first_line_ = std::max<uint64_t>(first_line_, 2);
  }
  if (best.empty()) {
    // The comma comes last, to lose a tie: it may be a decimal comma.
    size_t most = 0;
    best = ",";
    for (const char* candidate : {"\t", ";", "|", ","}) {
      format_.field_delimiter = candidate;
      const auto [width, count] = UsualWidth(Sample(first_line_ - 1));
      if (width < 2 || count <= most) continue;
      most = count;
      best = candidate;
    }
  }
  format_.field_delimiter = best;
  if (best != ",")
    notes_.push_back(best == "\t" ? "fields are separated by tabs"
                                  : fmt::format("fields are separated by '{}'", best));
}

std::vector<Sheet::Line> Sheet::Sample(uint64_t skip) const {
  std::vector<Line> lines;
  CsvRecordStream records(store_, file_, format_);
  try {
    for (Record fields; lines.size() < kSampleRecords && records.Next(fields);) {
      if (records.line() > skip && !IsBlank(fields)) lines.push_back({records.line(), fields});
    }
  } catch (const BadFile&) {
    return lines;  // With another separator, it may be no fault.
  }
  return lines;
}

void Sheet::FindHeader(const std::vector<Line>& sample, const SheetHints& hints) {
  const size_t width = UsualWidth(sample).first;
  const auto is_full = [&](const Line& line) {
    return line.fields.size() + 1 >= width && 2 * CountFilled(line.fields) > width;
  };
  const auto data =
      std::ranges::find_if(sample, [&](const Line& line) { return is_full(line) && HasTyped(line.fields); });
  // Above the first row with a number or date, the header is the one with the most names.
  auto header = data == sample.end()
                    ? std::ranges::find_if(sample, is_full)
                    : std::ranges::max_element(sample.begin(), data, {},
                                               [](const Line& line) { return CountNames(line.fields); });
  if (hints.header || header == sample.end()) header = sample.begin();

  if (!hints.header.value_or(header != data)) {
    header_.resize(width);
    if (!hints.header) notes_.emplace_back("the first line is data, not a header (--header says otherwise)");
    return;
  }
  if (!hints.header && data != sample.end() && !is_full(*header)) {
    throw BadFile(fmt::format(
        "Line {} does not name most of the {} columns below it. Give --header if it is the header, "
        "or else --skip {}, or the right --separator",
        header->number, width, header->number));
  }
  Line names = *header;
  header_.resize(std::max(width, names.fields.size()));
  names.fields.resize(header_.size());
  Fit(names);
  header_ = names.fields;
  if (header != sample.begin())
    notes_.push_back(
        fmt::format("the header is line {}; what is above it was left out (--header takes the first line)",
                    header->number));
  first_line_ = header->number + 1;
  if (!hints.header && sample.end() - header > 2 && IsUnitsRow(header[1].fields, header[2].fields)) {
    notes_.push_back(fmt::format("line {} holds units, and was left out", header[1].number));
    first_line_ = header[1].number + 1;
  }
}

void Sheet::Fit(Line& line) const {
  Record& fields = line.fields;
  // A separator at the end of a line makes no column.
  while (fields.size() > header_.size() && fields.back().empty()) fields.pop_back();
  if (fields.size() + 1 == header_.size() && header_.back().empty() && !header_.front().empty())
    fields.emplace_back();
  if (fields.size() != header_.size()) {
    throw BadFile(fmt::format(
        "Line {}, which starts with '{}', has {} fields where the table has {}. Quote fields that hold "
        "the separator, or give the right --separator",
        line.number, Excerpt(fields[0]), fields.size(), header_.size()));
  }
  for (const std::string& field : fields) {
    if (!IsValidUtf8(field))
      throw BadFile(fmt::format("Line {} has '{}', which is not {}. Give the right --encoding", line.number,
                                Excerpt(field), format_.encoding));
  }
}

void Sheet::ForEachRow(FunctionRef<void(const Record&, uint64_t)> visit) {
  CsvRecordStream records(store_, file_, format_);
  Line held{0};  // Until it is known not to be the last.
  bool has_visited = false;
  const auto give = [&] {
    Fit(held);
    visit(held.fields, held.number);
    has_visited = true;
  };
  for (Record fields; records.Next(fields);) {
    if (records.line() < first_line_ || IsBlank(fields)) continue;
    if (held.number != 0) give();
    held.number = records.line();
    held.fields.swap(fields);
  }
  if (has_visited && IsTotalsRow(held.fields)) {
    totals_line_ = held.number;
  } else if (held.number != 0) {
    give();
  }
}

std::vector<std::string> Sheet::Notes() const {
  std::vector<std::string> notes = notes_;
  if (totals_line_) notes.push_back(fmt::format("line {} holds totals, and was left out", *totals_line_));
  return notes;
}

}  // namespace firn
