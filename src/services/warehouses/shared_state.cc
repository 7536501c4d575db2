#include "services/warehouses/shared_state.h"

#include <utility>

#include "base/serial.h"

namespace firn {
namespace {

WarehouseRecord Decode(const std::optional<std::string>& stored) {
  return stored ? Deserialize<WarehouseRecord>(*stored) : WarehouseRecord();
}

}  // namespace

SharedState::SharedState(RecordStore records, ObjectId warehouse, bool is_exclusive)
    : records_(std::move(records)),
      key_(std::to_string(warehouse)),
      is_exclusive_(is_exclusive),
      seen_(Decode(records_.Get(key_))) {}

WarehouseRecord SharedState::Seen() const {
  const std::scoped_lock lock(mutex_);
  return seen_;
}

WarehouseRecord SharedState::Read() { return is_exclusive_ ? Seen() : Decode(records_.Get(key_)); }

WarehouseRecord SharedState::Edit(FunctionRef<void(WarehouseRecord&)> edit) {
  const std::scoped_lock lock(editing_);
  WarehouseRecord record = Read();
  const std::string before = Serialize(record);
  edit(record);
  if (Serialize(record) != before) {
    records_.Update(key_, Durability::kLazy, [&](std::optional<std::string>& stored) {
      record = Decode(stored);
      edit(record);
      stored = Serialize(record);
    });
  }
  Remember(record);
  return record;
}

void SharedState::Delete() {
  const std::scoped_lock lock(editing_);
  records_.Delete(key_, Durability::kLazy);
  Remember({});
}

void SharedState::Remember(const WarehouseRecord& record) {
  const std::scoped_lock lock(mutex_);
  seen_ = record;
}

}  // namespace firn
