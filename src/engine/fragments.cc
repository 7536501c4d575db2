#include <utility>

#include "data/hash.h"
#include "engine/collector.h"
#include "engine/operators.h"
#include "engine/projection.h"

namespace firn {
namespace {

/// Sends a fragment's rows to the workers that its distribution names. Hash keys follow the output columns.
class Sender final : public Consumer {
 public:
  Sender(const Fragment& fragment, uint32_t index, Peers& peers)
      : fragment_(fragment), index_(index), peers_(peers) {}

  void Push(Batch batch, Task task) override {
    if (fragment_.distribution == Distribution::kHash) return Shuffle(std::move(batch), task);
    const size_t targets = fragment_.distribution == Distribution::kBroadcast ? peers_.workers() : 1;
    for (size_t to = 0; to < targets; ++to) peers_.Send(index_, to, task.morsel, batch);
  }

 private:
  void Shuffle(Batch batch, Task task) {
    const Buffer<uint64_t> hashes =
        HashRows(std::span(batch.columns).subspan(fragment_.output.size()), batch.rows);
    batch.columns.resize(fragment_.output.size());
    std::vector<std::vector<uint32_t>> rows(peers_.workers());
    for (uint32_t row = 0; row < batch.rows; ++row) {
      // Hashed again, so that a worker's share does not crowd one part of its hash tables.
      rows[((HashWord(hashes[row]) >> 32) * rows.size()) >> 32].push_back(row);
    }
    for (size_t to = 0; to < rows.size(); ++to) {
      if (!rows[to].empty()) peers_.Send(index_, to, task.morsel, batch.Take(rows[to]));
    }
  }

  const Fragment& fragment_;
  uint32_t index_;
  Peers& peers_;
};

void RunFragment(const Fragment& fragment, Consumer& out, Execution& execution) {
  if (!fragment.on_all_workers && execution.peers.rank() != 0) return;
  execution.on_all_workers = fragment.on_all_workers;
  std::vector<ExprPtr> exprs = ColumnsOf(fragment.output);
  exprs.insert(exprs.end(), fragment.hash_keys.begin(), fragment.hash_keys.end());
  RunProjected(*fragment.root, std::move(exprs), out, execution);
}

}  // namespace

void RunReceive(const ReceiveNode& node, const Layout& wanted, Consumer& out, Execution& execution) {
  const std::vector<Batch> batches = execution.peers.Receive(node.fragment);
  PushAll(node, batches, execution.plan.fragments[node.fragment].output, wanted, out, execution);
}

Materialized RunPlan(Execution& execution) {
  const std::vector<Fragment>& fragments = execution.plan.fragments;
  for (uint32_t index = 0; index + 1 < fragments.size(); ++index) {
    Sender sender(fragments[index], index, execution.peers);
    RunFragment(fragments[index], sender, execution);
    execution.peers.FinishSending(index);
  }
  Collector result(execution);
  RunFragment(fragments.back(), result, execution);
  execution.outcome.counters = execution.profile.Totals();
  return result.Finish();
}

}  // namespace firn
