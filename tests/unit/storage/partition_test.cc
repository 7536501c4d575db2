#include <fmt/format.h>
#include <gtest/gtest.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <cmath>

#include "base/memory_budget.h"
#include "data/vector_builder.h"
#include "storage/column_cache.h"
#include "storage/object_store.h"
#include "storage/parquet_column.h"
#include "storage/partition_writer.h"
#include "support/temp_folder.h"
#include "support/thrown.h"

namespace firn {
namespace {

using Values = std::vector<Value>;

constexpr Int128 kYear9999 = Int128{253'402'214'400} * 1'000'000'000;
constexpr Int128 kTenToThe18 = 1'000'000'000'000'000'000;

Value Int(Int128 value) { return Value::Integer(value); }
Value Zoned(Int128 nanos, int minutes) { return Int((nanos << kTzOffsetBits) + minutes + kTzOffsetBias); }

Vector VectorOf(const Type& type, const Values& values) {
  VectorBuilder builder(type);
  for (const Value& value : values) builder.Append(value);
  return builder.Finish();
}

Values ValuesOf(const Vector& vector) {
  Values values;
  values.reserve(vector.size());
  for (size_t row = 0; row < vector.size(); ++row) values.push_back(vector.ValueAt(row));
  return values;
}

class PartitionTest : public testing::Test {
 protected:
  std::vector<FileMetadata> Write(const Type& type, const Values& values, PartitionLimits limits = {}) {
    PartitionWriter writer(*store_, {{1, "C", type}}, limits);
    writer.Append({{VectorOf(type, values)}, values.size()});
    return writer.Finish();
  }

  /// Fields 1 to 4 are a row number, few short strings, distinct long strings, and scattered numbers.
  FileRef WriteWide(size_t rows) {
    std::vector<Values> columns(4);
    for (size_t row = 0; row < rows; ++row) {
      columns[0].push_back(Int(row));
      columns[1].push_back(row % 7 == 0 ? Value() : Value::String(fmt::format("kind {}", row % 3)));
      columns[2].push_back(Value::String(fmt::format("the long string number {}", row)));
      columns[3].push_back(Int(row * 2'654'435'761 % 1'000'003));
    }
    const Type number = Type::Number();
    const Type text = Type::Text();
    PartitionWriter writer(*store_, {{1, "A", number}, {2, "B", text}, {3, "C", text}, {4, "D", number}});
    writer.Append({{VectorOf(number, columns[0]), VectorOf(text, columns[1]), VectorOf(text, columns[2]),
                    VectorOf(number, columns[3])},
                   rows});
    return writer.Finish().at(0).file;
  }

  Vector Read(ColumnCache& cache, const FileRef& file, FieldId field, size_t row_group = 0) {
    return cache.Read(file, row_group, {&field, 1}, bytes_read_).at(0);
  }

  Values ReadBack(const std::vector<FileMetadata>& files, FieldId field = 1) {
    Values values;
    for (const FileMetadata& metadata : files) {
      for (size_t group = 0; group < cache_.Layout(metadata.file, bytes_read_)->row_groups.size(); ++group) {
        values.append_range(ValuesOf(Read(cache_, metadata.file, field, group)));
      }
    }
    return values;
  }

  std::unique_ptr<parquet::ParquetFileReader> OpenAsParquet(const FileRef& file) {
    parquet::ReaderProperties properties;
    properties.set_page_checksum_verification(true);
    return parquet::ParquetFileReader::OpenFile(folder_.path() + "/" + PartitionKey(file.id), false,
                                                properties);
  }

  TempFolder folder_;
  TempFolder disk_;
  std::unique_ptr<ObjectStore> store_ = OpenLocalStore(folder_.path());
  MemoryBudget budget_{size_t{1} << 30};
  ColumnCache cache_{*store_, budget_, "", 0};
  uint64_t bytes_read_ = 0;
};

TEST_F(PartitionTest, EveryTypeComesBackAndTakesItsParquetType) {
  struct Case {
    Type type;
    Values values;
    std::string_view parquet;
  };
  const Type zoned = Type::Timestamp(TypeId::kTimestampTz);
  const std::vector<Case> cases{
      {Type::Boolean(), {Int(1), {}, Int(0)}, "None"},
      {Type::Number(38, 2), {Int(-999'999'999), {}, Int(5)}, "precision=9, scale=2"},
      {Type::Number(), {Int(1'000'000'000)}, "precision=18"},
      {Type::Number(38, 12), {Int(1)}, "precision=18, scale=12"},
      {Type::Number(), {{}, Int(-kTenToThe18 * kTenToThe18 * 99), Int(kTenToThe18)}, "precision=38"},
      {Type::Number(), {{}, {}}, "precision=9"},
      {Type::Float(), {Value::Double(NAN), {}, Value::Double(-INFINITY), Value::Double(0.1)}, "None"},
      {Type::Text(), {Value::String(""), {}, Value::String(std::string(5000, 'x'))}, "String"},
      {Type::Text(), Values(8), "String"},
      {Type::Binary(), {Value::String({'\0', '\xff'})}, "None"},
      {Type::Date(), {Int(-719'162), Int(2'932'896)}, "Date"},
      {Type::Time(), {Int(86'399'999'999'999)}, "nanoseconds"},
      {Type::Timestamp(), {Int(-1), {}}, "nanoseconds"},
      {Type::Timestamp(), {Int(kYear9999), {}, Int(-1000)}, "microseconds"},
      {Type::Timestamp(), {Int(kYear9999 + 1)}, "precision=38"},
      {Type::Timestamp(TypeId::kTimestampLtz, 3), {Int(1'000'000)}, "isAdjustedToUTC=true, timeUnit=micro"},
      {zoned, {{}, Zoned(-7, -720), Zoned(9, 840)}, "nanoseconds"},
      {zoned, {Zoned(kYear9999, 330), {}}, "microseconds"},
      {zoned, {Zoned(kYear9999 + 1, -60)}, "precision=38"},
  };
  for (const Case& test : cases) {
    SCOPED_TRACE(fmt::format("{} as {}", test.type.ToString(), test.parquet));
    const std::vector<FileMetadata> files = Write(test.type, test.values);
    EXPECT_TRUE(ReadBack(files) == test.values);
    EXPECT_TRUE(ReadBack(files, kOriginFileField) == Values(test.values.size()));

    const auto reader = OpenAsParquet(files.at(0).file);
    const parquet::ColumnDescriptor& column = *reader->metadata()->schema()->Column(0);
    EXPECT_TRUE(column.logical_type()->ToString().contains(test.parquet))
        << column.logical_type()->ToString();
    EXPECT_EQ(column.schema_node()->field_id(), 1);
    EXPECT_EQ(ReadParquetColumn(*reader->RowGroup(0)->Column(0), test.values.size()).size(),
              test.values.size());
  }
}

TEST_F(PartitionTest, TakesAnyEncodingAndKeepsGivenOrigins) {
  const Value origin = Int(FileIdAsInteger({UINT64_MAX - 1, 42}));
  const auto entries = std::make_shared<const Vector>(VectorOf(Type::Text(), {Value::String("x")}));
  PartitionWriter writer(*store_, {{kOriginFileField, "O", Type::Number()}, {7, "S", Type::Text()}});
  writer.Append({{Vector::Constant(origin, Type::Number(), 2),
                  Vector::Dictionary(VectorOf(Type::Number(), {Int(0), {}}), entries)},
                 2});
  writer.Append(
      {{Vector::Constant({}, Type::Number(), 1), Vector::Constant(Value::String("y"), Type::Text(), 1)}, 1});
  const std::vector<FileMetadata> files = writer.Finish();
  EXPECT_TRUE(ReadBack(files, kOriginFileField) == (Values{origin, origin, {}}));
  EXPECT_TRUE(ReadBack(files, kOriginRowField) == Values(3));
  EXPECT_TRUE(ReadBack(files, 7) == (Values{Value::String("x"), {}, Value::String("y")}));
  EXPECT_EQ(files.at(0).fields.front().field, 7);
}

TEST_F(PartitionTest, SplitsAtTheLimitsAndReportsRanges) {
  Values values;
  for (int row = 0; row < 25; ++row) values.push_back(row == 12 ? Value() : Int(row));
  const std::vector<FileMetadata> files =
      Write(Type::Number(), values, {.file_rows = 10, .row_group_rows = 4});
  ASSERT_EQ(files.size(), 3U);
  EXPECT_TRUE(ReadBack(files) == values);
  EXPECT_EQ(files[1].file.bytes, store_->Head(PartitionKey(files[1].file.id))->size);
  const FieldStatistics& second = *files[1].Find(1);
  EXPECT_TRUE(second.range.min == Int(10) && second.range.max == Int(19) && second.range.nulls == 1);
  EXPECT_NEAR(second.distinct.Estimate(), 9, 1.5);

  const auto layout = cache_.Layout(files[1].file, bytes_read_);
  EXPECT_EQ(layout->row_groups.at(2).first_row, 8U);
  EXPECT_TRUE(layout->Range(1, 1)->min == Int(14) && layout->Range(1, 1)->max == Int(17));
  EXPECT_EQ(layout->Range(1, 2), nullptr);

  EXPECT_EQ(Write(Type::Number(), values, {.file_bytes = 1, .row_group_rows = 5}).size(), 5U);
  EXPECT_TRUE(Write(Type::Number(), {}).empty());
}

TEST_F(PartitionTest, ARowGroupThatNeedsAWiderTypeStartsAFile) {
  const Values values{Int(1), Int(2), Int(kTenToThe18), Int(3), Int(4)};
  const std::vector<FileMetadata> files = Write(Type::Number(), values, {.row_group_rows = 2});
  EXPECT_EQ(files.size(), 2U);
  EXPECT_TRUE(ReadBack(files) == values);
}

TEST_F(PartitionTest, VectorsComeInTheirNarrowestForm) {
  const Vector nullable = Read(cache_, Write(Type::Number(), {{}, Int(100), Int(120)}).at(0).file, 1);
  EXPECT_EQ(nullable.physical(), Physical::kInt8);
  EXPECT_TRUE(nullable.bounds().min == 100 && nullable.bounds().max == 120 &&
              nullable.data<int8_t>()[0] >= 100);

  const FileRef file = WriteWide(10'000);
  const Vector numbers = Read(cache_, file, 1);
  EXPECT_TRUE(numbers.physical() == Physical::kInt16 && !numbers.may_have_nulls());
  const Vector few = Read(cache_, file, 2);
  ASSERT_TRUE(few.is_dictionary());
  EXPECT_TRUE(few.entries()->size() == 3 && few.codes().physical() == Physical::kInt8);
  EXPECT_TRUE(few.IsNull(9996) && few.StringAt(9998).view() == "kind 2");
  const Vector many = Read(cache_, file, 3);
  ASSERT_TRUE(many.is_flat());
  EXPECT_EQ(many.StringAt(9999).view(), "the long string number 9999");
  EXPECT_TRUE(many.StringAt(9999).data() == many.StringAt(9998).data() + many.StringAt(9998).size());
}

TEST_F(PartitionTest, AOneColumnReadFetchesOnlyThatColumnAndOnlyOnce) {
  const FileRef file = WriteWide(50'000);
  const auto layout = cache_.Layout(file, bytes_read_);
  EXPECT_LT(bytes_read_, file.bytes / 10);

  // With every other byte wiped, a read that strayed would fail.
  const auto chunk = OpenAsParquet(file)->metadata()->RowGroup(0)->ColumnChunk(3);
  const auto [offset, size] = std::pair(chunk->data_page_offset(), chunk->total_compressed_size());
  std::string wiped(file.bytes, '\0');
  store_->Put(PartitionKey(file.id),
              wiped.replace(offset, size, store_->ReadAll(PartitionKey(file.id)), offset, size));

  bytes_read_ = 0;
  const Vector first = Read(cache_, file, 4);
  EXPECT_EQ(bytes_read_, static_cast<uint64_t>(size));
  EXPECT_EQ(Read(cache_, file, 4).data<char>(), static_cast<const void*>(first.data<char>()));
  EXPECT_EQ(bytes_read_, static_cast<uint64_t>(size));
}

TEST_F(PartitionTest, TheDiskCacheSurvivesARestartAndHealsDamage) {
  const FileRef file = WriteWide(1000);
  const auto read_after_restart = [&] {
    ColumnCache cache(*store_, budget_, disk_.path(), 1 << 20);
    bytes_read_ = 0;
    cache.Layout(file, bytes_read_);
    Values values;
    for (const Vector& column : cache.Read(file, 0, std::vector<FieldId>{3, 1, 2, 3}, bytes_read_)) {
      values.append_range(ValuesOf(column));
    }
    return values;
  };
  const Values cold = read_after_restart();
  EXPECT_TRUE(read_after_restart() == cold);
  EXPECT_EQ(bytes_read_, 0U);

  const std::unique_ptr<ObjectStore> entries = OpenLocalStore(disk_.path());
  for (const ObjectInfo& entry : entries->List("")) {
    std::string bytes = entries->ReadAll(entry.key);
    bytes[bytes.size() / 2] ^= 1;
    entries->Put(entry.key, bytes);
  }
  EXPECT_TRUE(read_after_restart() == cold);
  EXPECT_GT(bytes_read_, 0U);

  const ColumnCache smaller(*store_, budget_, disk_.path(), 4096);
  EXPECT_LE(entries->List("").size(), 1U);
}

TEST_F(PartitionTest, MemoryStaysInBudgetAndYieldsToQueries) {
  const FileRef file = WriteWide(10'000);
  MemoryBudget small(70'000);
  {
    ColumnCache cache(*store_, small, "", 0);
    for (const FieldId field : {1, 2, 3, 4}) EXPECT_EQ(Read(cache, file, field).size(), 10'000U);
    bytes_read_ = 0;
    Read(cache, file, 4);
    EXPECT_EQ(bytes_read_, 0U);
    Read(cache, file, 1);
    EXPECT_GT(bytes_read_, 0U);

    MemoryReservation query(small);
    query.Resize(small.limit());
    EXPECT_EQ(Read(cache, file, 4).size(), 10'000U);
  }
  EXPECT_EQ(small.used(), 0U);
}

TEST_F(PartitionTest, DamageIsAnErrorThatNamesTheObjectOrIsHarmless) {
  const Values values{Int(1), {}, Int(3)};
  const FileRef file = Write(Type::Number(), values).at(0).file;
  const std::string key = PartitionKey(file.id);
  const std::string sound = store_->ReadAll(key);
  const auto read = [&](const std::string& bytes) {
    const std::string path = folder_.path() + "/" + key;
    FileSystem::Local().Remove(path);
    FileSystem::Local().Create(path)->Append(bytes);
    ColumnCache cache(*store_, budget_, "", 0);
    return ValuesOf(Read(cache, file, 1));
  };
  EXPECT_TRUE(Throws(errors::kCorrupt, key, [&] { read(sound.substr(0, sound.size() - 1)); }));
  for (size_t offset = 0; offset < sound.size(); ++offset) {
    std::string bytes = sound;
    bytes[offset] ^= 0x10;
    Values got;
    EXPECT_TRUE(Throws(errors::kCorrupt, key, [&] { got = read(bytes); }) || got == values) << offset;
  }
}

}  // namespace
}  // namespace firn
