#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "catalog/record_store.h"
#include "catalog/snapshot.h"
#include "services/upkeep/layout.h"
#include "services/upkeep/row_places.h"
#include "services/upkeep/table_reader.h"

namespace firn {

/// The name of the RecordStore that has each table's curve, under the table's id in decimal.
inline constexpr std::string_view kCurveRecords = "curves";

/// The order that clustering keys give a table's rows: that of the one key, or a Hilbert curve through
/// several. For one thread at a time.
class ClusteringOrder {
 public:
  ClusteringOrder(std::span<const std::string> keys, const Object& table, const Snapshot& snapshot);

  /// Whether the two have the same keys.
  bool SameKeys(const ClusteringOrder& other) const { return signature_ == other.signature_; }

  /// Call it before the rest. Several keys take the curve in `curves`, unless the table has outgrown the
  /// sample that it was made from. Returns whether it made a new one, which Save should then keep.
  bool Prepare(const TableVersion& version, const TableReader& reader, const RecordStore& curves);
  void Save(const RecordStore& curves) const;

  const std::vector<ExprPtr>& keys() const { return keys_; }
  /// Values that order as the rows with these values of keys() do.
  Vector Places(std::span<const Vector> keys) const;

  /// One for each file. Reads a file's keys, once, if its statistics do not tell.
  std::vector<FileSpan> Spans(const TableVersion& version, const TableReader& reader);

 private:
  struct CurveRecord {
    std::string signature;
    uint64_t table_rows = 0;
    HilbertCurve curve;
    FIRN_FIELDS(signature, table_rows, curve)
  };

  FileSpan ReadSpan(const FileRef& file, const TableReader& reader) const;

  std::string record_key_;
  std::vector<ExprPtr> keys_;
  std::string signature_;
  CurveRecord curve_;
  std::unordered_map<FileId, FileSpan> read_spans_;
};

}  // namespace firn
