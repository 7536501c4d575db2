#include "cli/result_printer.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/ascii.h"
#include "cli/local_file.h"
#include "cli/terminal_text.h"
#include "results/json_encoding.h"

namespace firn {
namespace {

using Columns = std::vector<ResultColumn>;

TextRow NamesOf(const Columns& columns) {
  TextRow names;
  for (const ResultColumn& column : columns) names.emplace_back(column.name);
  return names;
}

/// Holds the rows until the last, because any of them may widen a column.
class TableWriter final : public ResultPrinter {
 public:
  explicit TableWriter(Columns columns) : columns_(std::move(columns)), widths_(columns_.size()) {
    Keep(NamesOf(columns_));
  }

  void Add(std::vector<TextRow> rows) override {
    for (TextRow& row : rows) Keep(std::move(row));
  }

  void Finish() override {
    constexpr size_t kPieceBytes = size_t{64} << 10;
    std::string rule = "+";
    for (const size_t width : widths_) rule += std::string(width + 2, '-') + '+';
    rule += '\n';
    std::string out = rule + Line(rows_.front()) + rule;
    for (const TextRow& row : std::span(rows_).subspan(1)) {
      out += Line(row);
      if (out.size() > kPieceBytes) WriteOutput(std::exchange(out, {}));
    }
    WriteOutput(rows_.size() > 1 ? out + rule : out);
  }

 private:
  void Keep(TextRow row) {
    for (size_t i = 0; i < widths_.size(); ++i) {
      row.at(i) = row.at(i) ? Printable(*row[i]) : "NULL";
      widths_[i] = std::max(widths_[i], DisplayWidth(*row[i]));
    }
    rows_.push_back(std::move(row));
  }

  std::string Line(const TextRow& row) const {
    std::string line = "|";
    for (size_t i = 0; i < widths_.size(); ++i) {
      const size_t slack = widths_[i] - DisplayWidth(*row[i]);
      const size_t left = columns_[i].type.is_numeric() ? slack : 0;
      line.append(left + 1, ' ').append(*row[i]).append(slack - left + 1, ' ').append("|");
    }
    return line + '\n';
  }

  Columns columns_;
  std::vector<size_t> widths_;
  std::vector<TextRow> rows_;  // The first is the heading.
};

class CsvWriter final : public ResultPrinter {
 public:
  explicit CsvWriter(const Columns& columns) { Append(NamesOf(columns)); }

  void Add(std::vector<TextRow> rows) override {
    for (const TextRow& row : rows) Append(row);
    WriteOutput(std::exchange(out_, {}));
  }

  void Finish() override { WriteOutput(out_); }

 private:
  void Append(const TextRow& row) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (i > 0) out_ += ',';
      if (row[i]) AppendField(*row[i]);
    }
    out_ += '\n';
  }

  void AppendField(const std::string& text) {
    if (!text.empty() && text.find_first_of(",\"\r\n") == std::string::npos) {
      out_ += text;
      return;
    }
    out_ += '"';
    for (const char c : text) out_.append(c == '"' ? 2 : 1, c);
    out_ += '"';
  }

  std::string out_;
};

class JsonWriter final : public ResultPrinter {
 public:
  /// A name that repeats gets a suffix, or a reader would keep only one of the columns.
  explicit JsonWriter(Columns columns) : columns_(std::move(columns)) {
    std::set<std::string> taken;
    for (ResultColumn& column : columns_) {
      const std::string name = column.name;
      for (int copy = 2; !taken.insert(column.name).second; ++copy)
        column.name = fmt::format("{}_{}", name, copy);
    }
  }

  void Add(std::vector<TextRow> rows) override {
    for (const TextRow& row : rows) {
      out_ += std::exchange(opening_, ", {");
      for (size_t i = 0; i < columns_.size(); ++i) {
        if (i > 0) out_ += ", ";
        AppendString(columns_[i].name);
        out_ += ": ";
        AppendValue(columns_[i].type, row.at(i));
      }
      out_ += '}';
    }
    WriteOutput(std::exchange(out_, {}));
  }

  void Finish() override { WriteOutput(out_ + "]\n"); }

 private:
  void AppendString(std::string_view text) {
    out_ += '"';
    AppendJsonEscaped(text, out_);
    out_ += '"';
  }

  void AppendValue(const Type& type, const std::optional<std::string>& cell) {
    if (!cell) {
      out_ += "null";
    } else if (type.id == TypeId::kBoolean || (type.is_numeric() && IsDigit(cell->back()))) {
      out_ += *cell;
    } else {
      AppendString(*cell);  // NaN and the infinities too, which JSON lacks.
    }
  }

  Columns columns_;
  std::string out_ = "[";
  const char* opening_ = "{";
};

}  // namespace

std::unique_ptr<ResultPrinter> ResultPrinter::Create(OutputFormat format, std::vector<ResultColumn> columns) {
  if (format == OutputFormat::kCsv) return std::make_unique<CsvWriter>(columns);
  if (format == OutputFormat::kJson) return std::make_unique<JsonWriter>(std::move(columns));
  return std::make_unique<TableWriter>(std::move(columns));
}

}  // namespace firn
