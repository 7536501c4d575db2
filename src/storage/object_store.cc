#include "storage/object_store.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error_codes.h"

namespace firn {
namespace {

class AccountStore final : public ObjectStore {
 public:
  AccountStore(ObjectStore& store, std::string_view account_id)
      : store_(store), prefix_(fmt::format("{}/", account_id)) {
    CheckObjectKey(account_id);
    FIRN_CHECK(!account_id.contains('/'));
  }

  std::vector<std::string> ReadRanges(std::string_view key, std::span<const ByteRange> ranges) override {
    return store_.ReadRanges(Full(key), ranges);
  }
  std::string ReadAll(std::string_view key) override { return store_.ReadAll(Full(key)); }
  void Put(std::string_view key, std::string_view bytes) override { store_.Put(Full(key), bytes); }
  std::unique_ptr<Upload> StartUpload(std::string_view key) override { return store_.StartUpload(Full(key)); }
  bool CreateIfAbsent(std::string_view key, std::string_view bytes) override {
    return store_.CreateIfAbsent(Full(key), bytes);
  }
  std::optional<ObjectInfo> Head(std::string_view key) override {
    std::optional<ObjectInfo> object = store_.Head(Full(key));
    if (object) object->key = key;
    return object;
  }
  std::vector<ObjectInfo> List(std::string_view prefix) override {
    std::vector<ObjectInfo> objects = store_.List(Full(prefix));
    for (ObjectInfo& object : objects) object.key.erase(0, prefix_.size());
    return objects;
  }
  void Delete(std::string_view key) override { store_.Delete(Full(key)); }
  std::optional<std::string> PresignGet(std::string_view key, int64_t seconds) override {
    return store_.PresignGet(Full(key), seconds);
  }

 private:
  std::string Full(std::string_view key) const { return std::string(prefix_).append(key); }

  ObjectStore& store_;
  std::string prefix_;
};

}  // namespace

std::string ObjectStore::Read(std::string_view key, ByteRange range) {
  return std::move(ReadRanges(key, {&range, 1}).front());
}

void CheckObjectKey(std::string_view key) {
  for (size_t start = 0; start <= key.size();) {
    const size_t end = std::min(key.find('/', start), key.size());
    const std::string_view segment = key.substr(start, end - start);
    if (segment.empty() || segment == "." || segment == ".." || segment.contains('\0')) {
      throw Error(errors::kInvalidArgument,
                  fmt::format("Invalid path '{}': no part may be empty, '.' or '..', or hold a NUL.", key));
    }
    start = end + 1;
  }
}

std::unique_ptr<ObjectStore> OpenAccountStore(ObjectStore& store, std::string_view account_id) {
  return std::make_unique<AccountStore>(store, account_id);
}

}  // namespace firn
