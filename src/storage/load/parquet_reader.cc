#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/util/float16.h>
#include <fmt/format.h>
#include <parquet/column_reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>

#include "base/error_codes.h"
#include "base/uuid.h"
#include "data/calendar.h"
#include "data/utf8.h"
#include "storage/load/file_reader.h"
#include "storage/load/staged_input.h"
#include "storage/load/typed_converter.h"
#include "storage/parquet_column.h"

namespace firn {
namespace {

constexpr size_t kFetchBytes = size_t{1} << 20;
constexpr size_t kMaxUnpackedBytes = size_t{512} << 20;

BadFile BadParquet(std::string_view reason) {
  return BadFile(fmt::format("Error parsing the parquet file: {}", RepairUtf8(reason)));
}

/// Runs `body`, blaming the file for what libparquet and the column decoder find wrong.
template <class Body>
auto Parsing(const Body& body) {
  try {
    return body();
  } catch (const parquet::ParquetException& error) {
    throw BadParquet(error.what());
  } catch (const Error& error) {
    if (error.code() != errors::kCorrupt.code && error.code() != errors::kNumberRange.code) throw;
    throw BadParquet(error.detail());
  }
}

/// How a column's machine values become those of a SQL type.
struct ColumnMeaning {
  enum class Step : uint8_t { kNone, kUnsigned, kBigEndian, kScale, kHalfFloat, kUuid };
  Type type;
  Step step = Step::kNone;
  Int128 factor = 1;  ///< For kScale; for kUnsigned, the modulus.
};

ColumnMeaning InUnits(TypeId id, parquet::LogicalType::TimeUnit::unit unit) {
  using Unit = parquet::LogicalType::TimeUnit;
  if (unit == Unit::MILLIS) return {Type::Timestamp(id, 3), ColumnMeaning::Step::kScale, 1'000'000};
  if (unit == Unit::MICROS) return {Type::Timestamp(id, 6), ColumnMeaning::Step::kScale, 1000};
  return {Type::Timestamp(id, 9)};
}

ColumnMeaning MeaningOfPhysical(parquet::Type::type physical, bool bytes_are_text) {
  switch (physical) {
    case parquet::Type::BOOLEAN:
      return {Type::Boolean()};
    case parquet::Type::INT32:
    case parquet::Type::INT64:
      return {Type::Number()};
    case parquet::Type::INT96:
      return {Type::Timestamp()};
    case parquet::Type::FLOAT:
    case parquet::Type::DOUBLE:
      return {Type::Float()};
    default:
      return {bytes_are_text ? Type::Text() : Type::Binary()};
  }
}

ColumnMeaning MeaningOf(const parquet::ColumnDescriptor& column, bool bytes_are_text) {
  using Step = ColumnMeaning::Step;
  const parquet::LogicalType& logical = *column.logical_type();
  const parquet::Type::type physical = column.physical_type();
  if (logical.is_string() || logical.is_enum() || logical.is_JSON()) return {Type::Text()};
  if (logical.is_date()) return {Type::Date()};
  if (logical.is_float16()) return {Type::Float(), Step::kHalfFloat};
  if (logical.is_UUID()) return {Type::Text(), Step::kUuid};
  if (logical.is_BSON()) return {Type::Binary()};
  if (logical.is_time())
    return InUnits(TypeId::kTime, static_cast<const parquet::TimeLogicalType&>(logical).time_unit());
  if (logical.is_timestamp()) {
    const auto& timestamp = static_cast<const parquet::TimestampLogicalType&>(logical);
    return InUnits(timestamp.is_adjusted_to_utc() ? TypeId::kTimestampLtz : TypeId::kTimestampNtz,
                   timestamp.time_unit());
  }
  if (logical.is_decimal() && column.type_scale() <= kMaxPrecision) {
    const bool narrow = physical == parquet::Type::INT32 || physical == parquet::Type::INT64;
    return {Type::Number(kMaxPrecision, column.type_scale()), narrow ? Step::kNone : Step::kBigEndian};
  }
  if (logical.is_int() && !static_cast<const parquet::IntLogicalType&>(logical).is_signed()) {
    return {Type::Number(), Step::kUnsigned, Int128{1} << (physical == parquet::Type::INT32 ? 32 : 64)};
  }
  if (logical.is_int() || logical.is_none() || logical.is_null())
    return MeaningOfPhysical(physical, bytes_are_text);
  throw NotImplemented(fmt::format("the Parquet type {} of column '{}'", logical.ToString(), column.name()));
}

void AppendDecoded(const Vector& raw, size_t row, const ColumnMeaning& meaning, VectorBuilder& out) {
  using Step = ColumnMeaning::Step;
  if (meaning.step == Step::kScale || meaning.step == Step::kUnsigned) {
    const Int128 value = raw.IntegerAt(row);
    out.AppendInteger(meaning.step == Step::kScale ? value * meaning.factor : value & (meaning.factor - 1));
    return;
  }
  const std::string_view bytes = raw.StringAt(row).view();
  if (meaning.step == Step::kHalfFloat) {
    out.AppendDouble(
        arrow::util::Float16::FromLittleEndian(reinterpret_cast<const uint8_t*>(bytes.data())).ToDouble());
  } else {
    std::string hex;
    EncodeHex(bytes, hex);
    out.AppendString(Uuid::Parse(hex)->ToString());
  }
}

Vector Decode(Vector raw, const ColumnMeaning& meaning) {
  if (meaning.step == ColumnMeaning::Step::kNone) return raw;
  if (meaning.step == ColumnMeaning::Step::kBigEndian) return IntegersFromBigEndian(raw);
  VectorBuilder out(meaning.type, raw.size());
  for (size_t row = 0; row < raw.size(); ++row) {
    if (raw.IsNull(row)) {
      out.AppendNull();
    } else {
      AppendDecoded(raw, row, meaning, out);
    }
  }
  return out.Finish();
}

/// Parquet's integers can name dates and times that no SQL value has.
void CheckCalendar(const Vector& values, const Type& type, const std::string& column) {
  constexpr Int128 kMaxNanos = Int128{kMaxDays} * kNanosPerDay;
  Bounds allowed{-kMaxNanos, kMaxNanos};
  if (type.id == TypeId::kDate) {
    allowed = {-kMaxDays, kMaxDays};
  } else if (type.id == TypeId::kTime) {
    allowed = {0, kNanosPerDay - 1};
  } else if (!type.is_timestamp()) {
    return;
  }
  if (values.bounds().min < allowed.min || values.bounds().max > allowed.max) {
    throw BadParquet(fmt::format("column '{}' has a value outside the range of {}", column, type.ToString()));
  }
}

struct ParquetTarget {
  size_t field;
  int leaf;
  ColumnMeaning meaning;
  TypedConverter converter;
};

class RowGroupPiece final : public FilePiece {
 public:
  RowGroupPiece(const FileJob& job, std::span<const ParquetTarget> targets,
                std::shared_ptr<parquet::RowGroupReader> group, uint64_t first_row, uint64_t rows)
      : job_(job), targets_(targets), group_(std::move(group)), row_(first_row), left_(rows) {}

  std::optional<ParsedRows> Next() override {
    if (left_ == 0) return std::nullopt;
    ParsedRows rows(job_, row_, std::min<uint64_t>(left_, kBatchRows));
    row_ += rows.batch.rows;
    left_ -= rows.batch.rows;
    for (size_t index = 0; index < targets_.size(); ++index) {
      const ParquetTarget& target = targets_[index];
      Vector values = Parsing([&] {
        if (index == columns_.size()) columns_.push_back(group_->Column(target.leaf));
        return Decode(ReadParquetColumn(*columns_[index], rows.batch.rows), target.meaning);
      });
      CheckCalendar(values, target.meaning.type, job_.request.fields[target.field].name);
      rows.batch.columns[target.field] = target.converter.Convert(std::move(values), rows.bad);
    }
    rows.Finish(job_.request);
    if (!rows.bad.empty()) rows.bad.first_fault().line = rows.bad.first_fault().row;
    return rows;
  }

 private:
  const FileJob& job_;
  std::span<const ParquetTarget> targets_;
  std::shared_ptr<parquet::RowGroupReader> group_;
  std::vector<std::shared_ptr<parquet::ColumnReader>> columns_;
  uint64_t row_;
  uint64_t left_;
};

/// PUT gzips a Parquet file that it does not recognize. That leaves no way to seek, so it is read whole.
std::shared_ptr<arrow::io::RandomAccessFile> OpenSeekable(const FileJob& job) {
  const FileCompression compression = DetectCompression(job.store, job.file);
  if (compression == FileCompression::kNone) return OpenStoredBytes(job.store, job.file);
  DecompressedInput input(job.store, job.file, compression);
  std::string bytes;
  for (size_t count = kFetchBytes; count == kFetchBytes;) {
    const size_t size = bytes.size();
    if (size >= kMaxUnpackedBytes)
      throw BadParquet("it is compressed as a whole; PUT it with AUTO_COMPRESS = FALSE");
    bytes.resize(size + kFetchBytes);
    count = input.Read(std::span(bytes).subspan(size));
    bytes.resize(size + count);
  }
  return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(bytes)));
}

class ParquetReader final : public FileReader {
 public:
  explicit ParquetReader(const FileJob& job) : job_(job) {
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_buffer_size(kFetchBytes);
    properties.set_page_checksum_verification(true);
    file_ = parquet::ParquetFileReader::Open(OpenSeekable(job), properties);

    const parquet::SchemaDescriptor& schema = *file_->metadata()->schema();
    std::vector<std::string> names;
    names.reserve(schema.group_node()->field_count());
    for (int index = 0; index < schema.group_node()->field_count(); ++index) {
      names.push_back(schema.group_node()->field(index)->name());
    }
    for (size_t index = 0; index < job.request.fields.size(); ++index) {
      const FileField& field = job.request.fields[index];
      if (field.source != FieldSource::kName) continue;
      if (const auto found = FindNamedColumn(names, field, job.request.options)) {
        AddTarget(index, schema, *schema.group_node()->field(static_cast<int>(*found)));
      }
    }
  }

  std::unique_ptr<FilePiece> NextPiece() override {
    if (next_group_ == file_->metadata()->num_row_groups()) return nullptr;
    auto group = Parsing([&] { return file_->RowGroup(next_group_++); });
    const int64_t rows = group->metadata()->num_rows();
    if (rows < 0) throw BadParquet("a row group has a negative size");
    const uint64_t first_row = std::exchange(row_, row_ + rows);
    return std::make_unique<RowGroupPiece>(job_, targets_, std::move(group), first_row, rows);
  }

 private:
  void AddTarget(size_t field, const parquet::SchemaDescriptor& schema, const parquet::schema::Node& node) {
    if (!node.is_primitive() || node.is_repeated()) {
      throw NotImplemented(fmt::format("loading the nested Parquet column '{}'", node.name()));
    }
    const int leaf = schema.ColumnIndex(node);
    const bool bytes_are_text =
        job_.request.format.binary_as_text && job_.request.fields[field].type.id != TypeId::kBinary;
    const ColumnMeaning meaning = MeaningOf(*schema.Column(leaf), bytes_are_text);
    targets_.push_back({field, leaf, meaning, TypedConverter(job_, field, meaning.type)});
  }

  const FileJob& job_;
  std::unique_ptr<parquet::ParquetFileReader> file_;
  std::vector<ParquetTarget> targets_;
  int next_group_ = 0;
  uint64_t row_ = 1;
};

}  // namespace

std::unique_ptr<FileReader> OpenParquetFile(const FileJob& job) {
  return Parsing([&] { return std::make_unique<ParquetReader>(job); });
}

}  // namespace firn
