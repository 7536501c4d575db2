#include "catalog/metastore/metastore.h"

#include <fmt/format.h>

#include <utility>

#include "base/error_codes.h"

namespace firn {

KeyRange KeyRange::WithPrefix(std::string prefix) {
  std::string end = prefix;
  while (end.ends_with('\xFF')) end.pop_back();
  FIRN_CHECK(!end.empty());
  end.back() = static_cast<char>(static_cast<uint8_t>(end.back()) + 1);
  return {std::move(prefix), std::move(end)};
}

std::optional<std::string> KeyValueReader::Get(const std::string& key) {
  return std::move(GetMany({&key, 1}).front());
}

std::vector<KeyValue> KeyValueReader::ScanAll(const KeyRange& range) {
  return Scan(range, SIZE_MAX, ScanOrder::kAscending);
}

std::optional<KeyValue> KeyValueReader::Last(const KeyRange& range) {
  std::vector<KeyValue> found = Scan(range, 1, ScanOrder::kDescending);
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

void KeyValueReader::ForEach(KeyRange range, FunctionRef<void(const KeyValue&)> visit) {
  constexpr size_t kPage = 512;
  while (true) {
    const std::vector<KeyValue> page = Scan(range, kPage, ScanOrder::kAscending);
    for (const KeyValue& entry : page) visit(entry);
    if (page.size() < kPage) return;
    range.begin = page.back().key + '\0';
  }
}

std::optional<std::string> Metastore::Get(const std::string& key) {
  std::optional<std::string> value;
  Read([&](KeyValueReader& reader) { value = reader.Get(key); });
  return value;
}

void CheckKeySize(std::string_view key) {
  if (key.size() <= kMaxKeyBytes) return;
  throw Error(errors::kLimitExceeded,
              fmt::format("A name or path is too long: its key has {} bytes, and the limit is {}.",
                          key.size(), kMaxKeyBytes));
}

}  // namespace firn
