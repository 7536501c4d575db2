#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <gtest/gtest.h>

#include "data/calendar.h"
#include "data/vector_builder.h"
#include "results/arrow_encoding.h"
#include "results/json_encoding.h"

namespace firn {
namespace {

Vector Column(const Type& type, const std::vector<Value>& values) {
  VectorBuilder builder(type);
  for (const Value& value : values) builder.Append(value);
  return builder.Finish();
}

ResultSet OneColumn(const Type& type, const std::vector<Vector>& parts) {
  ResultSet result{{{"C", type}}};
  for (const Vector& part : parts) result.batches.push_back({{part}, part.size()});
  return result;
}

std::string Json(const ResultSet& result, RowRange range) {
  std::string rows;
  AppendJsonRows(result, range, rows);
  return rows;
}

/// "type: value value ...", as Arrow's own reader sees the stream.
std::string Arrow(const ResultSet& result, RowRange range) {
  const auto input = std::make_shared<arrow::io::BufferReader>(
      arrow::Buffer::FromString(EncodeArrow(result, range, ArrowLayout::Of(result))));
  const auto batch = arrow::ipc::RecordBatchStreamReader::Open(input).ValueOrDie()->Next().ValueOrDie();
  EXPECT_TRUE(batch->ValidateFull().ok());
  const auto column = batch->column(0);
  std::string text = column->type()->name() + ":";
  for (int64_t row = 0; row < column->length(); ++row) {
    text += ' ' + column->GetScalar(row).ValueOrDie()->ToString();
  }
  return text;
}

TEST(ResultEncoding, ARangeCrossesBatchesOfAnyWidthAndEncoding) {
  const Type type = Type::Number(38, 2);
  const ResultSet result = OneColumn(
      type, {Column(type, {Value::Integer(1), Value::Integer(-5)}), Column(type, {}),
             Vector::Constant(Value(), type, 1), Vector::Constant(Value::Integer(70'000), type, 2)});
  EXPECT_EQ(Json(result, {1, 3}), R"(["-0.05"],[null],["700.00"])");
  EXPECT_EQ(Arrow(result, {1, 3}), "int64: -5 null 70000");
}

TEST(ResultEncoding, OneWideValueWidensEveryChunkButLooseBoundsDoNot) {
  const Type type = Type::Number();
  const Int128 wide = Int128{1} << 64;
  const Vector loose = Column(type, {Value::Integer(7)}).ToWidth(Physical::kInt128).WithBounds({0, wide});
  EXPECT_EQ(Arrow(OneColumn(type, {loose}), {0, 1}), "int64: 7");
  const ResultSet result = OneColumn(type, {loose, Column(type, {Value::Integer(wide)})});
  EXPECT_EQ(Arrow(result, {0, 1}), "decimal128: 7");
  EXPECT_EQ(Arrow(result, {1, 1}), "decimal128: 18446744073709551616");
}

TEST(ResultEncoding, DictionariesAreSpelledOut) {
  const auto entries = std::make_shared<const Vector>(
      Column(Type::Text(), {Value::String("a\"\\\n"), Value::String("longer than twelve bytes")}));
  const Vector codes = Column(Type::Number(), {Value::Integer(1), Value(), Value::Integer(0)});
  const ResultSet result = OneColumn(Type::Text(), {Vector::Dictionary(codes, entries)});
  EXPECT_EQ(Json(result, {0, 3}), R"(["longer than twelve bytes"],[null],["a\"\\\u000A"])");
  EXPECT_EQ(Arrow(result, {0, 3}), "utf8: longer than twelve bytes null a\"\\\n");
}

TEST(ResultEncoding, BeforeTheEpochJsonIsSignedAndArrowFloors) {
  const Type type = Type::Timestamp(TypeId::kTimestampTz, 4);
  const ResultSet result =
      OneColumn(type, {Column(type, {Value::Integer(PackTimestampTz(-1'250'000'000, 330))})});
  EXPECT_EQ(Json(result, {0, 1}), R"(["-1.2500 1770"])");
  EXPECT_EQ(Arrow(result, {0, 1}),
            "struct: {epoch:int64 = -2, fraction:int32 = 750000000, timezone:int32 = 1770}");
}

TEST(ResultChunks, CoverEveryRowOnceAndBoundTheirJson) {
  const Vector values = Vector::Constant(Value::String("0123456789"), Type::Binary(), 1400);
  const ResultSet result = OneColumn(Type::Binary(), {values});
  const std::vector<Chunk> chunks = CutIntoChunks(result.columns, result.batches[0], 4000);
  const size_t row_bytes = chunks.front().bytes / chunks.front().range.rows;
  EXPECT_GE(chunks.front().bytes, 4000);
  size_t next = 0;
  for (const Chunk& chunk : chunks) {
    EXPECT_EQ(chunk.range.offset, next);
    EXPECT_GE(chunk.bytes, Json(result, chunk.range).size());
    EXPECT_LT(chunk.bytes, 4000 + row_bytes);
    next += chunk.range.rows;
  }
  EXPECT_EQ(next, 1400);
}

}  // namespace
}  // namespace firn
