#include "cli/script_runner.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/clock.h"
#include "base/error_codes.h"
#include "cli/cell_text.h"
#include "cli/chunk_fetcher.h"
#include "cli/interrupt.h"
#include "cli/stage_transfer.h"
#include "cli/terminal_text.h"
#include "data/utf8.h"
#include "sql/splitter.h"

namespace firn {
namespace {

double SecondsSince(int64_t start) { return static_cast<double>(MonotonicNanos() - start) / kNanosPerSecond; }

void CheckInterrupt() {
  if (Interrupted()) throw Error(errors::kCanceled, "Canceled.");
}

/// A line on the terminal that says how a long statement is doing, and is gone when it ends.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (shown_) std::fputs(kErase, stderr);
  }

  /// Returns whether the user lets the work go on.
  bool Update(QueryProgress progress) {
    const double seconds = SecondsSince(start_);
    if (on_terminal_ && seconds >= next_seconds_) {
      next_seconds_ = seconds + kRedrawSeconds;
      shown_ = true;
      std::string line =
          fmt::format("{}{} for {:.1f} s", kErase, Interrupted() ? "Canceling" : "Running", seconds);
      if (progress.rows_to_scan > 0) {
        line += fmt::format(", {}% of {} rows scanned", 100 * progress.rows_scanned / progress.rows_to_scan,
                            fmt::group_digits(progress.rows_to_scan));
      }
      std::fputs(line.c_str(), stderr);
    }
    return !Interrupted();
  }

 private:
  static constexpr const char* kErase = "\r\x1b[K";
  static constexpr double kRedrawSeconds = 0.09;

  const bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  const int64_t start_ = MonotonicNanos();
  double next_seconds_ = 0.5;
  bool shown_ = false;
};

/// Where `position` lies in `statement`, in bytes.
size_t OffsetOf(std::string_view statement, SourcePosition position) {
  size_t start = 0;
  for (uint32_t line = 1; line < position.line; ++line) {
    const size_t end = statement.find('\n', start);
    if (end == std::string_view::npos) return statement.size();
    start = end + 1;
  }
  const std::string_view rest = statement.substr(start);
  return start + CharacterOffset(rest.substr(0, rest.find('\n')), position.column);
}

/// The line of `script` that holds `offset`, or the part of a long one around it, and a caret beneath.
std::string PointAt(std::string_view script, size_t offset) {
  constexpr size_t kContextBytes = 100;
  size_t start = offset;
  while (start > 0 && script[start - 1] != '\n' &&
         (offset - start < kContextBytes || IsContinuationByte(script[start]))) {
    --start;
  }
  size_t end = offset;
  while (end < script.size() && script[end] != '\n' && script[end] != '\r' &&
         (end - offset < kContextBytes || IsContinuationByte(script[end]))) {
    ++end;
  }
  const auto shown = [&](size_t until) {
    std::string text(script.substr(start, until - start));
    std::ranges::replace(text, '\t', ' ');
    return Printable(text);
  };
  return fmt::format("  {}\n  {}^\n", shown(end), std::string(DisplayWidth(shown(offset)), ' '));
}

/// `statement` is a view of `script`.
void Report(std::string_view message, std::optional<SourcePosition> position, std::string_view statement,
            std::string_view script, std::string_view file) {
  const size_t offset = (statement.data() - script.data()) + (position ? OffsetOf(statement, *position) : 0);
  const auto line = 1 + std::ranges::count(script.substr(0, offset), '\n');
  fmt::print(stderr, "{}{}\n{}", file.empty() ? "" : fmt::format("{}:{}: ", file, line), message,
             position ? PointAt(script, offset) : "");
}

}  // namespace

bool ScriptRunner::Run(std::string_view script, std::string_view file) {
  for (const std::string_view statement : SplitStatements(script)) {
    try {
      RunStatement(statement);
    } catch (const ServerError& error) {
      Report(error.what(), error.position(), statement, script, file);
      return false;
    } catch (const Error& error) {
      Report(error.what(), std::nullopt, statement, script, file);
      return false;
    }
  }
  return true;
}

void ScriptRunner::RunStatement(std::string_view statement) {
  CheckInterrupt();
  const int64_t start = MonotonicNanos();
  Reply reply = Execute(statement);
  const double seconds = SecondsSince(start);

  const std::unique_ptr<ResultPrinter> writer = ResultPrinter::Create(format_, reply.columns);
  size_t count = 0;
  const auto write = [&](std::vector<TextRow> rows) {
    count += rows.size();
    MakeReadable(reply.columns, client_.parameters(), rows);
    writer->Add(std::move(rows));
  };
  ChunkFetcher chunks(client_, reply.chunks);
  write(std::move(reply.rows));
  while (!chunks.done()) {
    CheckInterrupt();
    write(chunks.Next());
  }
  writer->Finish();
  if (timed_)
    fmt::print(stderr, "{} {} in {:.3f} s\n", fmt::group_digits(count), count == 1 ? "row" : "rows", seconds);
}

Reply ScriptRunner::Execute(std::string_view statement) {
  ProgressLine line;
  Reply reply = client_.Execute(statement, [&](QueryProgress progress) { return line.Update(progress); });
  if (!reply.transfer) return reply;
  return TransferFiles(*reply.transfer, client_.http(), [&] { return line.Update({}); });
}

}  // namespace firn
