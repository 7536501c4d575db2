#include "services/iceberg/metadata.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "base/clock.h"
#include "storage/object_store.h"

namespace firn {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kManifestKey = "metadata/manifest.avro";
constexpr std::string_view kManifestListKey = "metadata/snapshot.avro";
/// The id of the one snapshot, and its sequence number.
constexpr int kSnapshot = 1;
constexpr int kAddedEntry = 1;
constexpr int kDataContent = 0;

constexpr std::string_view kManifestSchema = R"({"type": "record", "name": "manifest_entry", "fields": [
  {"name": "status", "type": "int", "field-id": 0},
  {"name": "snapshot_id", "type": ["null", "long"], "default": null, "field-id": 1},
  {"name": "data_file", "field-id": 2, "type": {"type": "record", "name": "r2", "fields": [
    {"name": "content", "type": "int", "field-id": 134},
    {"name": "file_path", "type": "string", "field-id": 100},
    {"name": "file_format", "type": "string", "field-id": 101},
    {"name": "partition", "type": {"type": "record", "name": "r102", "fields": []}, "field-id": 102},
    {"name": "record_count", "type": "long", "field-id": 103},
    {"name": "file_size_in_bytes", "type": "long", "field-id": 104}]}}]})";

constexpr std::string_view kManifestListSchema = R"({"type": "record", "name": "manifest_file", "fields": [
  {"name": "manifest_path", "type": "string", "field-id": 500},
  {"name": "manifest_length", "type": "long", "field-id": 501},
  {"name": "partition_spec_id", "type": "int", "field-id": 502},
  {"name": "content", "type": "int", "field-id": 517},
  {"name": "sequence_number", "type": "long", "field-id": 515},
  {"name": "min_sequence_number", "type": "long", "field-id": 516},
  {"name": "added_snapshot_id", "type": "long", "field-id": 503},
  {"name": "added_files_count", "type": "int", "field-id": 504},
  {"name": "existing_files_count", "type": "int", "field-id": 505},
  {"name": "deleted_files_count", "type": "int", "field-id": 506},
  {"name": "added_rows_count", "type": "long", "field-id": 512},
  {"name": "existing_rows_count", "type": "long", "field-id": 513},
  {"name": "deleted_rows_count", "type": "long", "field-id": 514}]})";

/// The part of Avro's binary encoding that those two schemas need.
struct AvroBytes {
  AvroBytes& Count(uint64_t count) {
    for (count <<= 1; count >= 0x80; count >>= 7) bytes += static_cast<char>(count | 0x80);
    bytes += static_cast<char>(count);
    return *this;
  }
  AvroBytes& Text(std::string_view text) {
    Count(text.size()).bytes += text;
    return *this;
  }

  std::string bytes;
};

/// A container file whose one block holds `count` records.
std::string AvroFile(std::string_view schema, std::map<std::string, std::string> header, size_t count,
                     const AvroBytes& records) {
  constexpr std::string_view kSyncMarker = "firn-iceberg-end";
  header.insert({{"avro.schema", std::string(schema)}, {"avro.codec", "null"}, {"format-version", "2"}});
  AvroBytes file{"Obj\x01"};
  file.Count(header.size());
  for (const auto& [key, value] : header) file.Text(key).Text(value);
  file.Count(0).bytes += kSyncMarker;
  if (count > 0) file.Count(count).Text(records.bytes).bytes += kSyncMarker;
  return std::move(file.bytes);
}

Json IcebergSchema(const IcebergTable& table) {
  Json fields = Json::array();
  for (const IcebergTable::Field& field : table.fields)
    fields.push_back({{"id", field.id}, {"name", field.name}, {"type", field.type}, {"required", false}});
  return {{"type", "struct"}, {"schema-id", 0}, {"fields", std::move(fields)}};
}

std::string IcebergManifest(const IcebergTable& table) {
  constexpr int kNotNull = 1;
  AvroBytes entries;
  for (const IcebergTable::File& file : table.files) {
    entries.Count(kAddedEntry).Count(kNotNull).Count(kSnapshot);
    entries.Count(kDataContent).Text(file.url).Text("PARQUET").Count(file.rows).Count(file.bytes);
  }
  return AvroFile(kManifestSchema,
                  {{"schema", IcebergSchema(table).dump()},
                   {"schema-id", "0"},
                   {"partition-spec", "[]"},
                   {"partition-spec-id", "0"},
                   {"content", "data"}},
                  table.files.size(), entries);
}

std::string IcebergManifestList(const IcebergTable& table, size_t manifest_bytes, uint64_t rows) {
  AvroBytes entry;
  entry.Text(fmt::format("{}/{}", table.location, kManifestKey)).Count(manifest_bytes);
  entry.Count(0).Count(kDataContent).Count(kSnapshot).Count(kSnapshot).Count(kSnapshot);
  entry.Count(table.files.size()).Count(0).Count(0).Count(rows).Count(0).Count(0);
  return AvroFile(kManifestListSchema, {}, table.files.empty() ? 0 : 1, entry);
}

}  // namespace

void WriteIcebergMetadata(const IcebergTable& table, ObjectStore& folder) {
  uint64_t rows = 0;
  for (const IcebergTable::File& file : table.files) rows += file.rows;
  const std::string manifest = IcebergManifest(table);
  folder.Put(kManifestKey, manifest);
  folder.Put(kManifestListKey, IcebergManifestList(table, manifest.size(), rows));

  const int64_t millis = table.time / kNanosPerMilli;
  const Json snapshot = {{"snapshot-id", kSnapshot},
                         {"sequence-number", kSnapshot},
                         {"timestamp-ms", millis},
                         {"schema-id", 0},
                         {"manifest-list", fmt::format("{}/{}", table.location, kManifestListKey)},
                         {"summary",
                          {{"operation", "append"},
                           {"total-records", std::to_string(rows)},
                           {"total-data-files", std::to_string(table.files.size())}}}};
  constexpr int kNoPartitionField = 999;
  const Json metadata = {{"format-version", 2},
                         {"table-uuid", table.id.ToString()},
                         {"location", table.location},
                         {"last-sequence-number", kSnapshot},
                         {"last-updated-ms", millis},
                         {"last-column-id", table.last_field},
                         {"schemas", Json::array({IcebergSchema(table)})},
                         {"current-schema-id", 0},
                         {"partition-specs", Json::array({{{"spec-id", 0}, {"fields", Json::array()}}})},
                         {"default-spec-id", 0},
                         {"last-partition-id", kNoPartitionField},
                         {"sort-orders", Json::array({{{"order-id", 0}, {"fields", Json::array()}}})},
                         {"default-sort-order-id", 0},
                         // The files are Firn's, so another engine must not delete them.
                         {"properties", {{"gc.enabled", "false"}}},
                         {"current-snapshot-id", kSnapshot},
                         {"snapshots", Json::array({snapshot})},
                         {"refs", {{"main", {{"snapshot-id", kSnapshot}, {"type", "branch"}}}}}};
  folder.Put(kIcebergMetadataKey, metadata.dump(2));
}

}  // namespace firn
