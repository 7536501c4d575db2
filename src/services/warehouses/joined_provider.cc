#include "services/warehouses/joined_provider.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/serial.h"

namespace firn {
namespace {

constexpr int64_t kOfferNanos = 20 * kNanosPerSecond;

struct Offer {
  ObjectId warehouse = 0;
  int64_t expires = 0;
  FIRN_FIELDS(warehouse, expires)
};

class JoinedGroup final : public WorkerGroup {
 public:
  JoinedGroup(const RecordStore& records, const Clock& clock, ObjectId warehouse, WorkerAddresses inherited)
      : records_(records), clock_(clock), warehouse_(warehouse), ranks_(std::move(inherited)) {}

  WorkerAddresses Scale(size_t workers, bool /*is_idle*/) override {
    // Ranks beyond the size are remembered, so that after a suspension each worker finds its own files.
    if (ranks_.size() < workers) ranks_.resize(workers);
    const auto active = std::span(ranks_).first(workers);
    std::set<std::string> offered;
    for (const KeyValue& record : records_.Scan("")) {
      const auto offer = Deserialize<Offer>(record.value);
      const bool is_active = std::ranges::contains(active, record.key);
      if (offer.warehouse != warehouse_) {
        std::ranges::replace(ranks_, record.key, std::string());
      } else if (!is_active && offer.expires < clock_.Now()) {
        records_.Delete(record.key, Durability::kLazy);
      } else if (!is_active) {
        offered.insert(record.key);
      }
    }
    for (std::string& address : active) {
      if (!address.empty() || offered.empty()) continue;
      const std::string spare = std::move(offered.extract(offered.begin()).value());
      std::ranges::replace(ranks_, spare, std::string());
      address = spare;
    }
    return {active.begin(), active.end()};
  }

  void Discard(size_t rank) override { records_.Delete(std::exchange(ranks_[rank], {}), Durability::kLazy); }

  void Remove() override {
    for (const KeyValue& record : records_.Scan("")) {
      if (Deserialize<Offer>(record.value).warehouse == warehouse_)
        records_.Delete(record.key, Durability::kLazy);
    }
  }

 private:
  const RecordStore& records_;
  const Clock& clock_;
  const ObjectId warehouse_;
  WorkerAddresses ranks_;
};

}  // namespace

void JoinedProvider::Register(ObjectId warehouse, const std::string& address) {
  const int64_t now = clock_.Now();
  if (const std::optional<std::string> stored = records_.Get(address)) {
    const auto offer = Deserialize<Offer>(*stored);
    if (offer.warehouse == warehouse && offer.expires > now + (kOfferNanos / 2)) return;
  }
  const KeyValue record{address, Serialize(Offer{warehouse, now + kOfferNanos})};
  records_.Put({&record, 1}, Durability::kLazy);
}

std::unique_ptr<WorkerGroup> JoinedProvider::Open(ObjectId warehouse, WorkerAddresses inherited) {
  return std::make_unique<JoinedGroup>(records_, clock_, warehouse, std::move(inherited));
}

}  // namespace firn
