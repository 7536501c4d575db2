#include "services/upkeep/turn.h"

#include <utility>

#include "base/serial.h"

namespace firn {
namespace {

constexpr std::string_view kKey = "turn";
constexpr int64_t kTurnNanos = 300 * kNanosPerSecond;

struct TurnRecord {
  Uuid server;
  int64_t expires = 0;
  FIRN_FIELDS(server, expires)
};

}  // namespace

bool Turn::Take() {
  records_.Update(kKey, Durability::kLazy, [&](std::optional<std::string>& record) {
    const TurnRecord holder = record ? Deserialize<TurnRecord>(*record) : TurnRecord();
    held_ = holder.server == server_ || holder.expires < clock_.Now();
    if (held_) record = Serialize(TurnRecord{server_, clock_.Now() + kTurnNanos});
  });
  return held_;
}

void Turn::Release() {
  if (!std::exchange(held_, false)) return;
  records_.Update(kKey, Durability::kLazy, [&](std::optional<std::string>& record) {
    if (record && Deserialize<TurnRecord>(*record).server == server_) record.reset();
  });
}

}  // namespace firn
