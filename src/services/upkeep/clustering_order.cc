#include "services/upkeep/clustering_order.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/serial.h"
#include "compiler/binder/cluster_keys.h"
#include "data/vector_builder.h"
#include "expr/typing.h"

namespace firn {
namespace {

constexpr size_t kSampledFiles = 128;
constexpr size_t kSampledRowsPerFile = 512;
/// A new curve reorders the whole table, so it waits until the table has grown this many times over.
constexpr uint64_t kGrowthBeforeNewCurve = 4;

Batch Sample(const TableVersion& version, const TableReader& reader, const std::vector<ExprPtr>& keys) {
  const std::vector<FileRef> files = version.Files();
  std::vector<VectorBuilder> builders;
  builders.reserve(keys.size());
  for (const ExprPtr& key : keys) builders.emplace_back(key->type);
  for (size_t file = 0; file < files.size(); file += 1 + (files.size() / kSampledFiles)) {
    const Batch rows = reader.Read({&files[file], 1}, keys);
    for (size_t row = 0; row < rows.rows; row += 1 + (rows.rows / kSampledRowsPerFile)) {
      for (size_t key = 0; key < keys.size(); ++key) builders[key].Append(rows.columns[key], row);
    }
  }
  Batch sample{.rows = builders.front().size()};
  for (VectorBuilder& builder : builders) sample.columns.push_back(builder.Finish());
  return sample;
}

/// Statistics cut long strings short, and files that differ only later would overlap for ever.
std::optional<FileSpan> SpanFromStatistics(const Expr& key, const FileRef& file, const FileSummary& summary) {
  if (!key.is_column() || key.type.representation() == Representation::kString) return std::nullopt;
  const ColumnRange* range = summary.Range(static_cast<FieldId>(key.column));
  if (range == nullptr) return std::nullopt;
  return FileSpan{file, range->min, range->nulls > 0 ? Value() : range->max};
}

}  // namespace

ClusteringOrder::ClusteringOrder(std::span<const std::string> keys, const Object& table,
                                 const Snapshot& snapshot)
    : record_key_(std::to_string(table.id)), keys_(BindClusterKeys(keys, table.table, snapshot)) {
  for (ExprPtr& key : keys_) key = ComparisonKey(key);
  signature_ = Serialize(keys_);
}

bool ClusteringOrder::Prepare(const TableVersion& version, const TableReader& reader,
                              const RecordStore& curves) {
  if (keys_.size() == 1 || version.rows() == 0) return false;
  const std::optional<std::string> stored = curves.Get(record_key_);
  CurveRecord record = stored ? Deserialize<CurveRecord>(*stored) : CurveRecord();
  const bool is_new =
      record.signature != signature_ || version.rows() > kGrowthBeforeNewCurve * record.table_rows;
  if (is_new) record = {signature_, version.rows(), HilbertCurve(Sample(version, reader, keys_))};
  if (Serialize(record) != Serialize(curve_)) read_spans_.clear();
  curve_ = std::move(record);
  return is_new;
}

void ClusteringOrder::Save(const RecordStore& curves) const {
  const KeyValue record{record_key_, Serialize(curve_)};
  curves.Put({&record, 1}, Durability::kLazy);
}

Vector ClusteringOrder::Places(std::span<const Vector> keys) const {
  return keys.size() == 1 ? keys.front() : curve_.curve.Places(keys);
}

FileSpan ClusteringOrder::ReadSpan(const FileRef& file, const TableReader& reader) const {
  const Vector places = Places(reader.Read({&file, 1}, keys_).columns);
  size_t low = 0;
  size_t high = 0;
  for (size_t row = 1; row < places.size(); ++row) {
    if (CompareRows(places, row, places, low) < 0) low = row;
    if (CompareRows(places, row, places, high) > 0) high = row;
  }
  return {file, places.ValueAt(low), places.ValueAt(high)};
}

std::vector<FileSpan> ClusteringOrder::Spans(const TableVersion& version, const TableReader& reader) {
  std::vector<FileSpan> spans;
  std::unordered_map<FileId, FileSpan> still_needed;
  version.Walk([](const FileSummary&) { return true; },
               [&](const FileRef& file, const FileSummary& summary) {
                 std::optional<FileSpan> span;
                 if (keys_.size() == 1) span = SpanFromStatistics(*keys_.front(), file, summary);
                 if (!span) {
                   if (!read_spans_.contains(file.id)) read_spans_[file.id] = ReadSpan(file, reader);
                   span = still_needed[file.id] = read_spans_[file.id];
                 }
                 spans.push_back(std::move(*span));
               });
  read_spans_ = std::move(still_needed);
  return spans;
}

}  // namespace firn
