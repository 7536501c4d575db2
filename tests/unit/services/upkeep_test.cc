#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "data/vector_builder.h"
#include "services/upkeep/layout.h"
#include "services/upkeep/row_places.h"
#include "services/upkeep/turn.h"
#include "support/temp_folder.h"

namespace firn {
namespace {

FileSpan Span(int low, int high) {
  return {{Uuid::Random(), 1, 100}, Value::Integer(low), Value::Integer(high)};
}

TEST(HilbertCurveTest, StepsFromEachCellToANeighbour) {
  for (const size_t keys : {2, 3, 4}) {
    Batch grid{.rows = size_t{1} << (3 * keys)};
    for (size_t key = 0; key < keys; ++key) {
      VectorBuilder values(Type::Number());
      for (size_t row = 0; row < grid.rows; ++row) values.AppendInteger((row >> (3 * key)) % 8);
      grid.columns.push_back(values.Finish());
    }
    const std::vector<uint32_t> order = SortedRowNumbers(HilbertCurve(grid).Places(grid.columns));
    for (size_t i = 1; i < order.size(); ++i) {
      int distance = 0;
      for (const Vector& key : grid.columns) {
        distance += std::abs(static_cast<int>(key.IntegerAt(order[i]) - key.IntegerAt(order[i - 1])));
      }
      ASSERT_EQ(distance, 1) << keys << " keys, step " << i;
    }
  }
}

TEST(LayoutTest, MeasuresOverlap) {
  const std::vector<FileSpan> spans = {Span(0, 10), Span(5, 15), Span(8, 9), Span(15, 20), Span(7, 7)};
  std::vector<std::pair<size_t, size_t>> measured;
  for (const FileOverlap& file : MeasureOverlap(spans)) measured.emplace_back(file.overlaps, file.depth);
  EXPECT_EQ(measured, (std::vector<std::pair<size_t, size_t>>{{2, 3}, {2, 3}, {2, 3}, {0, 1}, {0, 1}}));
  EXPECT_TRUE(MeasureOverlap({}).empty());
}

TEST(LayoutTest, SortsWideFilesAmongThemselvesOnceThereAreEnough) {
  std::vector<FileSpan> spans;
  spans.reserve(104);
  for (int low = 0; low < 1000; low += 10) spans.push_back(Span(low, low + 10));
  spans.insert(spans.end(), {Span(0, 1000), Span(1, 999)});
  EXPECT_TRUE(ChooseFilesToRecluster(spans, {}).empty());
  spans.insert(spans.end(), {Span(2, 998), Span(3, 997)});
  const std::vector<FileRef> chosen = ChooseFilesToRecluster(spans, {});
  ASSERT_EQ(chosen.size(), 4U);
  for (size_t i = 0; i < 4; ++i) EXPECT_EQ(chosen[i].id, spans[100 + i].file.id);
  EXPECT_EQ(ChooseFilesToRecluster(spans, {.memory_bytes = 1}).size(), 2U);
}

TEST(LayoutTest, CompactsManySmallFilesWithoutCopyingALargerOne) {
  std::vector<FileRef> files = {{Uuid::Random(), 16 << 20, 1'000'000}, {Uuid::Random(), 1 << 20, 50'000}};
  for (int i = 0; i < 7; ++i) files.push_back({Uuid::Random(), 1000, 1});
  EXPECT_TRUE(ChooseFilesToCompact(files, {}).empty());
  files.push_back({Uuid::Random(), 1000, 1});
  EXPECT_EQ(ChooseFilesToCompact(files, {}).size(), 8U);
  EXPECT_TRUE(ChooseFilesToCompact(files, {.file_rows = 2}).empty());
}

TEST(TurnTest, OneServerHasItUntilItLetsGoOrFallsSilent) {
  const TempFolder folder;
  const auto store = OpenSqliteMetastore(folder.path() + "/metastore.db");
  Clock clock;
  Turn first({*store, "upkeep/"}, clock);
  Turn second({*store, "upkeep/"}, clock);
  EXPECT_TRUE(first.Take());
  EXPECT_FALSE(second.Take());
  first.Release();
  EXPECT_TRUE(second.Take());
  clock.Advance(kNanosPerDay);
  EXPECT_TRUE(first.Take());
  second.Release();
  EXPECT_FALSE(second.Take());
}

}  // namespace
}  // namespace firn
