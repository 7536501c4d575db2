#include "services/warehouses/local_provider.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <utility>

#include "services/warehouses/child_process.h"

namespace firn {
namespace {

constexpr size_t kBytesForEachChild = size_t{128} << 20;
constexpr size_t kMostChildren = 32;

class LocalProvider final : public WorkerProvider {
 public:
  LocalProvider(WorkerSetup machine, size_t most_children, Warehouse& own)
      : machine_(std::move(machine)), most_children_(most_children), own_(own) {}

  std::unique_ptr<WorkerGroup> Open(ObjectId warehouse, WorkerAddresses /*inherited*/) override {
    return std::make_unique<Group>(*this, fmt::format("{}/{}", machine_.resources.cache_folder, warehouse));
  }

  void CheckSize(size_t workers) const override { CheckRoom(workers, 0); }

 private:
  class Group final : public WorkerGroup {
   public:
    Group(LocalProvider& provider, std::string cache_folder)
        : provider_(provider), cache_folder_(std::move(cache_folder)) {}
    ~Group() override { Resize(0); }

    WorkerAddresses Scale(size_t workers, bool is_idle) override {
      Resize(workers);
      for (size_t rank = 0; rank < workers; ++rank) {
        const size_t threads = std::max<size_t>(provider_.machine_.resources.threads / workers, 1);
        if (is_idle && children_[rank] && children_[rank]->threads() != threads) Discard(rank);
        if (!children_[rank]) Start(rank, threads);
      }
      WorkerAddresses addresses;
      for (size_t rank = 0; rank < workers; ++rank) {
        try {
          addresses.push_back(children_[rank]->AwaitAddress());
        } catch (...) {
          Discard(rank);
          throw;
        }
      }
      return addresses;
    }

    void Discard(size_t rank) override {
      const std::unique_ptr<ChildWorker> child = std::move(children_[rank]);
      const std::scoped_lock lock(provider_.mutex_);
      std::erase(provider_.children_, child.get());
    }

    void Remove() override {
      Resize(0);
      std::error_code ignored;
      std::filesystem::remove_all(cache_folder_, ignored);
    }

   private:
    void Resize(size_t workers) {
      if (workers == children_.size()) return;
      for (size_t rank = workers; rank < children_.size(); ++rank) Discard(rank);
      provider_.Reserve(children_.size(), workers);
      children_.resize(workers);
    }

    void Start(size_t rank, size_t threads) {
      WorkerSetup setup = provider_.machine_;
      const std::scoped_lock lock(provider_.mutex_);
      setup.resources = {threads, provider_.MemoryShare(), fmt::format("{}/{}", cache_folder_, rank),
                         setup.resources.cache_bytes / children_.size()};
      children_[rank] = std::make_unique<ChildWorker>(setup);
      provider_.children_.push_back(children_[rank].get());
    }

    LocalProvider& provider_;
    const std::string cache_folder_;
    std::vector<std::unique_ptr<ChildWorker>> children_;  // By rank.
  };

  void CheckRoom(size_t workers, size_t others) const {
    if (workers + others <= most_children_) return;
    throw Error(
        errors::kNoWorkers,
        fmt::format("The warehouse needs {} worker process(es), but this server runs at most {}{}. {}, or "
                    "start the server with more --memory or --max-local-workers.",
                    workers, most_children_,
                    others == 0 ? "" : fmt::format(" and other warehouses have {}", others),
                    others == 0 ? "Choose a smaller size" : "Suspend one"));
  }

  /// Changes the number of places that one group has, and shares the memory out again.
  void Reserve(size_t before, size_t after) {
    const std::scoped_lock lock(mutex_);
    CheckRoom(after, reserved_ - before);
    reserved_ = reserved_ - before + after;
    own_.SetMemory(MemoryShare());
    for (const ChildWorker* child : children_) child->SetMemory(MemoryShare());
  }

  size_t MemoryShare() const { return machine_.resources.memory_bytes / (reserved_ + 1); }

  const WorkerSetup machine_;
  const size_t most_children_;
  Warehouse& own_;

  std::mutex mutex_;
  size_t reserved_ = 0;
  std::vector<const ChildWorker*> children_;
};

}  // namespace

std::unique_ptr<WorkerProvider> OpenLocalProvider(WorkerSetup machine, std::optional<size_t> most_children,
                                                  Warehouse& own) {
  const size_t most =
      most_children.value_or(std::min(machine.resources.memory_bytes / kBytesForEachChild, kMostChildren));
  return std::make_unique<LocalProvider>(std::move(machine), most, own);
}

}  // namespace firn
