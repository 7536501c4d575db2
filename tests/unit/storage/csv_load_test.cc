#include <gtest/gtest.h>

#include <map>
#include <mutex>
#include <random>

#include "base/thread_pool.h"
#include "storage/load/file_scan.h"
#include "support/temp_folder.h"
#include "support/thrown.h"

namespace firn {
namespace {

constexpr size_t kThreads = 3;
constexpr uint32_t kWidth = 3;
constexpr size_t kWholeFile = size_t{1} << 20;

using Row = std::vector<std::optional<std::string>>;

struct Loaded {
  std::map<int64_t, Row> rows;  // By row number.
  FileLoadReport report;
};

class CsvLoadTest : public testing::Test {
 protected:
  CsvLoadTest() {
    request_.record_width = kWidth;
    request_.fields.push_back({.source = FieldSource::kRowNumber, .type = Type::Number()});
    for (uint32_t position = 0; position < kWidth; ++position) {
      request_.fields.push_back({.position = position, .type = Type::Text()});
    }
  }

  void Stage(const std::string& text) {
    store_->Put("file", text);
    files_ = {{.key = "file", .path = "file.csv", .bytes = text.size()}};
  }

  Loaded Load(size_t piece_bytes) {
    const TextParameters parameters;
    FileScan scan(*store_, request_, files_, parameters, kThreads, piece_bytes);
    Loaded loaded;
    std::mutex mutex;
    const auto keep = [&](const Batch& batch, size_t) {
      const std::scoped_lock lock(mutex);
      for (size_t row = 0; row < batch.rows; ++row) {
        Row& values = loaded.rows[static_cast<int64_t>(batch.columns[0].IntegerAt(row))];
        for (const Vector& column : std::span(batch.columns).subspan(1)) {
          values.push_back(column.IsNull(row) ? std::nullopt : std::optional(column.ValueAt(row).string()));
        }
      }
      return true;
    };
    pool_.ParallelFor(kThreads, [&](size_t, size_t slot) {
      while (scan.ReadPiece(slot, keep)) {
      }
    });
    loaded.report = scan.Reports()[0];
    return loaded;
  }

  std::string RandomText(size_t most) {
    constexpr std::string_view kParts[] = {"a",  "bc", ",", "\n", "\r\n", "\"",
                                           "\\", " ",  "é", "|",  "~",    "0123456789abcdef"};
    std::string text;
    for (size_t left = random_() % (most + 1); left > 0; --left)
      text += kParts[random_() % std::size(kParts)];
    return text;
  }

  TempFolder folder_;
  std::unique_ptr<ObjectStore> store_ = OpenLocalStore(folder_.path());
  ThreadPool pool_{kThreads};
  std::mt19937 random_{7};  // NOLINT(bugprone-random-generator-seed)
  FileRequest request_;
  std::vector<StagedFile> files_;
};

std::string Enclosed(std::string_view value) {
  std::string text = "\"";
  for (const char c : value) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

TEST_F(CsvLoadTest, EnclosedFieldsComeBackWhereverTheFileIsCut) {
  request_.format.enclosure = "\"";
  for (const auto& [between, after] : {std::pair(",", "\n"), {",", "\r\n"}, {"||", "~~\n"}}) {
    request_.format.field_delimiter = between;
    request_.format.record_delimiter = after[0] == '\r' ? "\n" : after;
    std::map<int64_t, Row> expected;
    std::string text;
    for (int64_t number = 1; number <= 5000; ++number) {
      for (uint32_t field = 0; field < kWidth; ++field) {
        const auto& value =
            expected[number].emplace_back(random_() % 5 == 0 ? std::nullopt : std::optional(RandomText(5)));
        text += (value ? Enclosed(*value) : "") + (field + 1 < kWidth ? between : after);
      }
    }
    Stage(text);
    for (const size_t piece_bytes : {size_t{7}, size_t{1000}, kWholeFile}) {
      EXPECT_TRUE(Load(piece_bytes).rows == expected) << between << " in pieces of " << piece_bytes;
    }
  }
}

TEST_F(CsvLoadTest, AnyTextGivesTheSameRowsAndFaultsWhereverItIsCut) {
  request_.options.on_error = OnError::kContinue;
  FileFormat& format = request_.format;
  size_t good_rows = 0;
  for (int round = 0; round < 300; ++round) {
    const auto either = [&](const char* first, const char* second) {
      return random_() % 2 == 0 ? first : second;
    };
    format.enclosure = either("\"", "");
    format.escape = either("\\", "");
    format.escape_unenclosed = either("\\", "");
    format.field_delimiter = either(",", either("a", "|~"));
    format.record_delimiter = either("\n", either("\n", "bc"));
    format.trim_space = random_() % 3 == 0;
    format.skip_blank_lines = random_() % 3 == 0;
    format.multi_line = random_() % 3 != 0;
    Stage(RandomText(600));
    const Loaded whole = Load(kWholeFile);
    const Loaded cut = Load(1 + (random_() % 90));
    ASSERT_EQ(cut.rows, whole.rows) << "round " << round;
    ASSERT_EQ(cut.report.rows_parsed, whole.report.rows_parsed);
    ASSERT_EQ(cut.report.rows_parsed, cut.report.errors + cut.rows.size());
    const LoadFault fault = whole.report.first_fault.value_or(LoadFault());
    ASSERT_EQ(cut.report.first_fault.value_or(LoadFault()).line, fault.line);
    ASSERT_EQ(cut.report.first_fault.value_or(LoadFault()).message, fault.message);
    good_rows += whole.rows.size();
  }
  EXPECT_GT(good_rows, 300);
}

TEST_F(CsvLoadTest, AnAbortNamesTheFirstFaultOfTheFile) {
  request_.format.enclosure = "\"";
  request_.fields[3] = {.position = 2, .type = Type::Number(), .label = "$3"};
  std::string text = "a,\"two\nlines\",1\n";
  for (int row = 2; row <= 3000; ++row) text += row < 1500 ? "a,b,1\n" : "é,b,x\n";
  Stage(text);
  const TextParameters parameters;
  FileScan scan(*store_, request_, files_, parameters, kThreads, 64);
  EXPECT_TRUE(
      Throws(errors::kBadNumber, "File 'file.csv', line 1501, character 5\n  Row 1500, column $3", [&] {
        pool_.ParallelFor(kThreads, [&](size_t, size_t slot) {
          while (scan.ReadPiece(slot, [](const Batch&, size_t) { return true; })) {
          }
        });
      }));
}

}  // namespace
}  // namespace firn
