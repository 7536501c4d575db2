#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>
#include <deque>

#include "data/utf8.h"
#include "storage/load/file_reader.h"
#include "storage/load/parquet_assembler.h"
#include "storage/load/parquet_types.h"
#include "storage/load/schema_inference.h"
#include "storage/load/staged_input.h"
#include "storage/load/typed_converter.h"
#include "storage/load/variant_converter.h"
#include "storage/parquet_column.h"

namespace firn {
namespace {

constexpr size_t kFetchBytes = size_t{1} << 20;
constexpr size_t kMaxUnpackedBytes = size_t{512} << 20;

/// A field that is a plain column, and is not to be semi-structured.
struct FlatTarget {
  size_t field;
  int leaf;
  ColumnMeaning meaning;
  TypedConverter converter;
};

struct NestedTarget {
  size_t field;
  const parquet::schema::Node* node;
};

struct ParquetTargets {
  std::vector<FlatTarget> flat;
  std::vector<NestedTarget> nested;
};

class RowGroupPiece final : public FilePiece {
 public:
  RowGroupPiece(const FileJob& job, const ParquetTargets& targets,
                std::shared_ptr<parquet::RowGroupReader> group, uint64_t first_row, uint64_t rows)
      : job_(job), targets_(targets), group_(std::move(group)), row_(first_row), left_(rows) {}

  std::optional<ParsedRows> Next() override {
    if (left_ == 0) return std::nullopt;
    ParsedRows rows(job_, row_, std::min<uint64_t>(left_, kBatchRows));
    row_ += rows.batch.rows;
    left_ -= rows.batch.rows;
    Parsing([&] {
      for (size_t index = 0; index < targets_.flat.size(); ++index) ReadFlat(index, rows);
      for (size_t index = 0; index < targets_.nested.size(); ++index) ReadNested(index, rows);
    });
    rows.Finish(job_.request);
    for (auto& [row, cause] : rows.bad.causes())
      cause.fault.row_start_line = cause.fault.line = cause.fault.row;
    return rows;
  }

 private:
  void ReadFlat(size_t index, ParsedRows& rows) {
    const FlatTarget& target = targets_.flat[index];
    if (index == columns_.size()) columns_.push_back(group_->Column(target.leaf));
    parquet::ColumnReader& column = *columns_[index];
    Vector values =
        DecodeParquetValues(ReadParquetColumn(column, rows.batch.rows), target.meaning, *column.descr());
    rows.batch.columns[target.field] = target.converter.Convert(std::move(values), rows.bad);
  }

  void ReadNested(size_t index, ParsedRows& rows) {
    const NestedTarget& target = targets_.nested[index];
    if (index == assemblers_.size()) assemblers_.emplace_back(*group_, *target.node, job_.request.format);
    VariantConverter converter(job_, target.field);
    VectorBuilder out(job_.request.fields[target.field].type, rows.batch.rows);
    std::string value;
    for (size_t row = 0; row < rows.batch.rows; ++row) {
      value.clear();
      assemblers_[index].WriteNext(value);
      converter.Append(Variant(value), row, out, rows.bad);
    }
    rows.batch.columns[target.field] = out.Finish();
  }

  const FileJob& job_;
  const ParquetTargets& targets_;
  std::shared_ptr<parquet::RowGroupReader> group_;
  std::vector<std::shared_ptr<parquet::ColumnReader>> columns_;
  std::deque<ParquetAssembler> assemblers_;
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

std::unique_ptr<parquet::ParquetFileReader> OpenParquet(const FileJob& job) {
  parquet::ReaderProperties properties;
  properties.enable_buffered_stream();
  properties.set_buffer_size(kFetchBytes);
  properties.set_page_checksum_verification(true);
  return parquet::ParquetFileReader::Open(OpenSeekable(job), properties);
}

bool IsFlat(const parquet::schema::Node& node) { return node.is_primitive() && !node.is_repeated(); }

Type InferType(const parquet::SchemaDescriptor& schema, const parquet::schema::Node& node,
               const FileFormat& format) {
  if (!IsFlat(node))
    return node.is_repeated() || node.logical_type()->is_list() ? Type::Array() : Type::Variant();
  const parquet::ColumnDescriptor& column = *schema.Column(schema.ColumnIndex(node));
  // Whatever the format says, as in Snowflake: write_pandas counts on it for a column of bytes.
  Type type = MeaningOf(column, /*bytes_are_text=*/false).type;
  if (column.logical_type()->is_decimal()) type.precision = std::min(column.type_precision(), kMaxPrecision);
  if (type.id == TypeId::kTimestampLtz && !format.use_logical_type && !format.use_vectorized_scanner)
    type.id = TypeId::kTimestampNtz;
  return type;
}

class ParquetReader final : public FileReader {
 public:
  explicit ParquetReader(const FileJob& job) : job_(job), file_(OpenParquet(job)) {
    const parquet::SchemaDescriptor& schema = *file_->metadata()->schema();
    std::vector<std::string> names;
    names.reserve(schema.group_node()->field_count());
    for (int index = 0; index < schema.group_node()->field_count(); ++index) {
      names.push_back(schema.group_node()->field(index)->name());
    }
    for (size_t index = 0; index < job.request.fields.size(); ++index) {
      const FileField& field = job.request.fields[index];
      if (field.source == FieldSource::kPosition) targets_.nested.push_back({index, schema.group_node()});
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
    if (!IsFlat(node) || job_.request.fields[field].type.is_semi_structured()) {
      targets_.nested.push_back({field, &node});
      return;
    }
    const int leaf = schema.ColumnIndex(node);
    const bool bytes_are_text =
        job_.request.format.binary_as_text && job_.request.fields[field].type.id != TypeId::kBinary;
    const ColumnMeaning meaning = MeaningOf(*schema.Column(leaf), bytes_are_text);
    targets_.flat.push_back({field, leaf, meaning, TypedConverter(job_, field, meaning.type)});
  }

  const FileJob& job_;
  std::unique_ptr<parquet::ParquetFileReader> file_;
  ParquetTargets targets_;
  int next_group_ = 0;
  uint64_t row_ = 1;
};

}  // namespace

std::vector<InferredColumn> InferParquetColumns(const FileJob& job) {
  return Parsing([&] {
    const std::unique_ptr<parquet::ParquetFileReader> file = OpenParquet(job);
    const parquet::SchemaDescriptor& schema = *file->metadata()->schema();
    std::vector<InferredColumn> columns;
    for (int index = 0; index < schema.group_node()->field_count(); ++index) {
      const parquet::schema::Node& node = *schema.group_node()->field(index);
      columns.push_back(
          {RepairUtf8(node.name()), InferType(schema, node, job.request.format), !node.is_required()});
    }
    return columns;
  });
}

std::unique_ptr<FileReader> OpenParquetFile(const FileJob& job) {
  return Parsing([&] { return std::make_unique<ParquetReader>(job); });
}

}  // namespace firn
