#include "services/warehouses/virtual_warehouse.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/error_codes.h"
#include "base/log.h"
#include "plan/table_write.h"
#include "services/warehouses/keeper.h"
#include "services/warehouses/plan_cost.h"
#include "services/warehouses/settings.h"
#include "warehouse/coordinator.h"

namespace firn {
namespace {

constexpr std::chrono::milliseconds kRoundInterval{1000};
constexpr std::chrono::milliseconds kCheckInterval{100};
constexpr int64_t kProvisioningSeconds = 300;
/// Beyond a lease: time for the holder to notice a lost worker.
constexpr int64_t kNoticeNanos = 15 * kNanosPerSecond;
constexpr int kAttempts = 4;

/// Shows a statement as waiting, from the first Check on, and adds up the time.
class Waiting {
 public:
  Waiting(WarehouseUse& use, WarehouseUse::Wait reason, const Cancellation& cancellation,
          int64_t timeout_seconds)
      : use_(use), reason_(reason), cancellation_(cancellation), timeout_seconds_(timeout_seconds) {}
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;

  ~Waiting() {
    if (use_.wait.exchange(WarehouseUse::Wait::kNone) == WarehouseUse::Wait::kNone) return;
    (reason_ == WarehouseUse::Wait::kQueued ? use_.queued_nanos : use_.provisioning_nanos) += Elapsed();
  }

  void Check() const {
    use_.wait = reason_;
    cancellation_.Check();
    const int64_t waited = use_.queued_nanos + use_.provisioning_nanos + Elapsed();
    if (timeout_seconds_ == 0 || waited / kNanosPerSecond < timeout_seconds_) return;
    throw Error(errors::kStatementTimeout,
                fmt::format("Statement reached its statement or warehouse timeout of {} second(s) and was "
                            "canceled while it waited for the warehouse.",
                            timeout_seconds_));
  }

 private:
  int64_t Elapsed() const { return MonotonicNanos() - start_; }

  WarehouseUse& use_;
  const WarehouseUse::Wait reason_;
  const Cancellation& cancellation_;
  const int64_t timeout_seconds_;
  const int64_t start_ = MonotonicNanos();
};

std::string_view StateName(const WarehouseStatus& status) {
  if (!status.is_started) return status.running + status.queued > 0 ? "SUSPENDING" : "SUSPENDED";
  if (status.workers >= status.size) return "STARTED";
  return status.workers == 0 ? "RESUMING" : "RESIZING";
}

/// An unload to an external stage has no commit, so a second run could leave some rows there twice.
bool CanRunAgain(const PhysicalPlan& plan) {
  return std::ranges::none_of(plan.fragments, [](const Fragment& fragment) {
    if (!fragment.root->Is<TableWriteNode>()) return false;
    const std::optional<UnloadRequest>& unload = fragment.root->As<TableWriteNode>().unload;
    return unload && unload->external;
  });
}

}  // namespace

VirtualWarehouse::VirtualWarehouse(const Fleet& fleet, ObjectId id)
    : fleet_(fleet), id_(id), state_(fleet.records, id, fleet.is_exclusive), admission_(fleet.clock) {}

VirtualWarehouse::~VirtualWarehouse() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  thread_.reset();
}

QueryResult VirtualWarehouse::Run(const Object& warehouse, const PhysicalPlan& plan, QueryControl& control,
                                  WarehouseUse& use, int64_t queued_timeout_seconds) {
  const WarehouseSettings settings = WarehouseSettings::Of(warehouse);
  const size_t workers = fleet_.ProvidedWorkers(warehouse);
  fleet_.provider.CheckSize(workers);
  WarehouseRecord record = state_.Read();
  if (!record.started && !settings.auto_resume) {
    throw Error(
        errors::kNoWarehouse,
        fmt::format("Warehouse '{0}' is suspended, and AUTO_RESUME is off.  Resume it with the 'alter "
                    "warehouse {0} resume' command.",
                    warehouse.name));
  }
  use.workers = settings.workers;
  admission_.SetLevel(settings.max_concurrency);
  Admission::Seat seat(admission_, {&control.cancellation, workers, IsShort(plan)});
  if (!record.started) Resume();
  if (IsAsleep()) Wake();
  {
    const Waiting waiting(use, WarehouseUse::Wait::kQueued, control.cancellation, queued_timeout_seconds);
    seat.Await([&] {
      waiting.Check();
      record = state_.Seen();
    });
  }
  if (workers == 0) return fleet_.own.Run(plan, control);

  std::optional<WorkerAddresses> addresses = ReadyWorkers(record, workers);
  if (!addresses) {
    const Waiting waiting(use, WarehouseUse::Wait::kResuming, control.cancellation, queued_timeout_seconds);
    addresses = AwaitWorkers(warehouse, [&] { waiting.Check(); });
  }
  for (int attempt = 1;; ++attempt) {
    try {
      return Coordinate(plan, *addresses, fleet_.network, control);
    } catch (const Error& error) {
      if (error.code() != errors::kWorkerLost.code || attempt == kAttempts || !CanRunAgain(plan)) throw;
      Log(LogLevel::kWarning,
          fmt::format("A statement on warehouse {} will run again. {}", warehouse.name, error.what()));
      const Waiting waiting(use, WarehouseUse::Wait::kResuming, control.cancellation, 0);
      addresses = AwaitReplacement(warehouse, error, [&] { waiting.Check(); });
    }
  }
}

bool VirtualWarehouse::Resume() {
  bool was_started = false;
  state_.Edit([&](WarehouseRecord& record) {
    was_started = std::exchange(record.started, true);
    if (!was_started) record.resumed = record.last_used = fleet_.clock.Now();
  });
  Wake();
  return !was_started;
}

bool VirtualWarehouse::Suspend() {
  bool was_started = false;
  state_.Edit([&](WarehouseRecord& record) { was_started = std::exchange(record.started, false); });
  Wake();
  return was_started;
}

void VirtualWarehouse::AbortQueries() {
  const int64_t now = fleet_.clock.Now();
  state_.Edit([&](WarehouseRecord& record) { record.aborted = now; });
  admission_.CancelBefore(now);
}

void VirtualWarehouse::Wake() {
  const std::scoped_lock lock(mutex_);
  WakeLocked();
}

uint64_t VirtualWarehouse::WakeLocked() {
  if (!thread_) thread_.emplace([this] { Keep(); });
  is_woken_ = true;
  is_asleep_ = false;
  changed_.notify_all();
  return rounds_begun_ + 1;
}

std::string VirtualWarehouse::Settle() {
  std::unique_lock lock(mutex_);
  const uint64_t round = WakeLocked();
  changed_.wait(lock, [&] { return rounds_ended_ >= round; });
  return state_.Seen().failure;
}

void VirtualWarehouse::AwaitSize(const Object& warehouse, const Cancellation& cancellation) {
  if (state_.Read().started) AwaitWorkers(warehouse, [&] { cancellation.Check(); });
}

WarehouseStatus VirtualWarehouse::Status(const Object& warehouse) {
  const WarehouseRecord record = state_.Read();
  const Admission::Load own = admission_.load();
  WarehouseStatus status{.name = warehouse.name,
                         .size = WarehouseSettings::Of(warehouse).workers,
                         .running = own.running,
                         .queued = own.queued,
                         .is_started = record.started,
                         .resumed = record.resumed};
  for (const auto& [server, load] : record.loads) {
    if (server == fleet_.server || fleet_.is_exclusive || load.expires < fleet_.clock.Now()) continue;
    status.running += load.running;
    status.queued += load.queued;
  }
  if (ReadyWorkers(record, 0))
    status.workers = record.addresses.size() - std::ranges::count(record.addresses, "");
  if (record.started && fleet_.IsInProcess(warehouse)) ++status.workers;
  status.state = StateName(status);
  return status;
}

bool VirtualWarehouse::IsAsleep() const {
  const std::scoped_lock lock(mutex_);
  return is_asleep_;
}

void VirtualWarehouse::Keep() {
  WarehouseKeeper keeper(fleet_, id_, state_, admission_);
  std::string last_fault;
  const auto attempt = [&](FunctionRef<void()> step) {
    try {
      step();
      last_fault.clear();
    } catch (...) {
      const std::string fault = CurrentError().what();
      if (fault != std::exchange(last_fault, fault)) Log(LogLevel::kWarning, "Keeping a warehouse: " + fault);
    }
  };
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    is_woken_ = false;
    ++rounds_begun_;
    lock.unlock();
    bool has_more = true;
    attempt([&] { has_more = keeper.Tend(); });
    lock.lock();
    ++rounds_ended_;
    changed_.notify_all();
    const Admission::Load load = admission_.load();
    is_asleep_ = !has_more && !is_woken_ && load.running + load.queued == 0;
    const auto is_called = [&] { return is_woken_ || is_stopping_; };
    if (is_asleep_) {
      changed_.wait(lock, is_called);
    } else {
      changed_.wait_for(lock, kRoundInterval, is_called);
    }
  }
  lock.unlock();
  attempt([&] { keeper.Leave(); });
}

std::optional<WorkerAddresses> VirtualWarehouse::ReadyWorkers(const WarehouseRecord& record,
                                                              size_t workers) const {
  const bool is_kept =
      record.holder == fleet_.server || (!fleet_.is_exclusive && record.lease_end >= fleet_.clock.Now());
  if (!is_kept || record.addresses.size() < workers) return std::nullopt;
  WorkerAddresses addresses = record.addresses;
  addresses.resize(workers);
  if (std::ranges::contains(addresses, "")) return std::nullopt;
  return addresses;
}

WorkerAddresses VirtualWarehouse::AwaitWorkers(const Object& warehouse, FunctionRef<void()> meanwhile) {
  const size_t workers = fleet_.ProvidedWorkers(warehouse);
  if (workers == 0) return {};
  const int64_t deadline = MonotonicNanos() + (kProvisioningSeconds * kNanosPerSecond);
  std::unique_lock lock(mutex_);
  const uint64_t round = WakeLocked();
  while (true) {
    meanwhile();
    if (rounds_ended_ >= round) {
      const WarehouseRecord record = state_.Seen();
      if (std::optional<WorkerAddresses> addresses = ReadyWorkers(record, workers))
        return *std::move(addresses);
      if (!record.failure.empty()) throw Error(errors::kNoWorkers, record.failure);
    }
    if (MonotonicNanos() > deadline) {
      throw Error(errors::kNoWorkers,
                  fmt::format("Warehouse '{}' did not get its {} worker(s) in {} seconds.", warehouse.name,
                              workers, kProvisioningSeconds));
    }
    if (changed_.wait_for(lock, kCheckInterval) == std::cv_status::timeout) WakeLocked();
  }
}

WorkerAddresses VirtualWarehouse::AwaitReplacement(const Object& warehouse, const Error& loss,
                                                   FunctionRef<void()> meanwhile) {
  // If another server holds the lease, it may not have noticed yet, or may itself be dead.
  const int64_t deadline = MonotonicNanos() + fleet_.lease_nanos + kNoticeNanos;
  while (true) {
    WorkerAddresses addresses = AwaitWorkers(warehouse, meanwhile);
    if (std::ranges::all_of(fleet_.Ping(addresses), &std::string::empty)) return addresses;
    if (MonotonicNanos() > deadline) throw Error(loss);
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kCheckInterval, [] { return false; });
  }
}

}  // namespace firn
