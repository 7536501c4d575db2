#include "catalog/record_store.h"

#include <utility>

namespace firn {

RecordStore::RecordStore(Metastore& store, std::string prefix) : store_(&store), prefix_(std::move(prefix)) {}

std::string RecordStore::FullKey(std::string_view key) const { return prefix_ + std::string(key); }

std::optional<std::string> RecordStore::Get(std::string_view key) const { return store_->Get(FullKey(key)); }

std::vector<KeyValue> RecordStore::Scan(std::string_view prefix, size_t limit, ScanOrder order) const {
  std::vector<KeyValue> records;
  store_->Read([&](KeyValueReader& reader) {
    records = reader.Scan(KeyRange::WithPrefix(FullKey(prefix)), limit, order);
  });
  for (KeyValue& record : records) record.key.erase(0, prefix_.size());
  return records;
}

std::vector<KeyValue> RecordStore::ScanRange(const KeyRange& range, size_t limit, ScanOrder order) const {
  std::vector<KeyValue> records;
  store_->Read([&](KeyValueReader& reader) {
    records = reader.Scan({FullKey(range.begin), FullKey(range.end)}, limit, order);
  });
  for (KeyValue& record : records) record.key.erase(0, prefix_.size());
  return records;
}

void RecordStore::Put(std::span<const KeyValue> records, Durability durability) const {
  store_->Write(durability, [&](KeyValueWriter& writer) {
    for (const KeyValue& record : records) writer.Put(FullKey(record.key), record.value);
  });
}

void RecordStore::Update(std::string_view key, Durability durability,
                         FunctionRef<void(std::optional<std::string>&)> edit) const {
  const std::string full_key = FullKey(key);
  store_->Write(durability, [&](KeyValueWriter& writer) {
    std::optional<std::string> value = writer.Get(full_key);
    edit(value);
    if (value) {
      writer.Put(full_key, *value);
    } else {
      writer.Delete(full_key);
    }
  });
}

void RecordStore::Delete(std::string_view key, Durability durability) const {
  store_->Write(durability, [&](KeyValueWriter& writer) { writer.Delete(FullKey(key)); });
}

void RecordStore::DeleteRange(const KeyRange& range, Durability durability) const {
  store_->Write(durability, [&](KeyValueWriter& writer) {
    writer.DeleteRange({FullKey(range.begin), FullKey(range.end)});
  });
}

}  // namespace firn
