#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "catalog/metastore/metastore.h"

namespace firn {

/// A named part of an account's metastore for what has no versions and needs no commit number, such as
/// sessions and query history. All servers share it. Safe to call from any thread.
class RecordStore {
 public:
  RecordStore(Metastore& store, std::string prefix);

  std::optional<std::string> Get(std::string_view key) const;
  /// The records whose keys start with `prefix`.
  std::vector<KeyValue> Scan(std::string_view prefix, size_t limit = SIZE_MAX,
                             ScanOrder order = ScanOrder::kAscending) const;
  std::vector<KeyValue> ScanRange(const KeyRange& range, size_t limit, ScanOrder order) const;

  /// Writes all of `records` or none.
  void Put(std::span<const KeyValue> records, Durability durability) const;
  /// Atomically lets `edit` change, create or remove one record. It may be called more than once.
  void Update(std::string_view key, Durability durability,
              FunctionRef<void(std::optional<std::string>&)> edit) const;
  void Delete(std::string_view key, Durability durability) const;
  void DeleteRange(const KeyRange& range, Durability durability) const;

 private:
  std::string FullKey(std::string_view key) const;

  Metastore* store_;
  std::string prefix_;
};

}  // namespace firn
