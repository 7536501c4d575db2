#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/uuid.h"
#include "data/statistics.h"

namespace firn {

class ObjectStore;

/// An unpartitioned table of one snapshot, in version 2 of Apache Iceberg's format.
struct IcebergTable {
  struct Field {
    FieldId id = 0;
    std::string name;
    std::string type;  ///< As Iceberg spells it.
  };
  struct File {
    std::string url;
    uint64_t bytes = 0;
    uint64_t rows = 0;
  };

  Uuid id;
  std::string location;
  int64_t time = 0;  ///< UTC nanoseconds.
  std::vector<Field> fields;
  FieldId last_field = 0;  ///< The highest id ever used.
  std::vector<File> files;
};

/// The file from which a reader starts, within a table's location.
inline constexpr std::string_view kIcebergMetadataKey = "metadata/v1.metadata.json";

/// Writes the manifest, its list, and last the metadata file. `folder` is what is at `table.location`.
void WriteIcebergMetadata(const IcebergTable& table, ObjectStore& folder);

}  // namespace firn
