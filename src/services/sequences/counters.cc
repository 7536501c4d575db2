#include "services/sequences/counters.h"

#include <algorithm>
#include <map>

#include "catalog/records.h"
#include "expr/sequence_draws.h"
#include "plan/sources.h"

namespace firn {
namespace {

constexpr std::string_view kCounterRecords = "counters";
/// For a source whose rows are not known until it is read.
constexpr uint64_t kGuessedRows = 1'000'000;
constexpr uint64_t kBlockGrowth = 64;

struct CounterRecord {
  Int128 next = 0;
  FIRN_FIELDS(next)
};

/// What a plan is likely to draw.
struct SequenceNeeds {
  std::map<uint64_t, SequenceBlock> blocks;  // Each `size` counts the calls that run for every row.
  std::map<uint64_t, uint64_t> single_calls;
  uint64_t rows = 1;

  void AddCalls(const Expr& expr, bool runs_once) {
    for (const ExprPtr& arg : expr.args) AddCalls(*arg, runs_once);
    const std::optional<SequenceBlock> sequence = SequenceOf(expr);
    if (!sequence) return;
    SequenceBlock& block = blocks.try_emplace(sequence->counter, *sequence).first->second;
    ++(runs_once ? single_calls[sequence->counter] : block.size);
  }

  /// Returns a guess at the most rows that pass through `node`.
  uint64_t Add(const PlanNode& node) {
    ForEachExpr(node, [&](const ExprPtr& expr) { AddCalls(*expr, node.Is<ValuesNode>()); });
    uint64_t passing = 0;
    if (node.Is<ValuesNode>()) passing = node.As<ValuesNode>().rows.size();
    if (node.Is<GenerateNode>()) passing = node.As<GenerateNode>().rows;
    if (node.kind == PlanKind::kStageScan) passing = kGuessedRows;
    if (node.Is<ScanNode>()) {
      for (const FileRef& file : node.As<ScanNode>().files) passing += file.rows;
    }
    for (const PlanPtr& input : node.inputs) passing += Add(*input);
    rows = std::max({rows, passing, static_cast<uint64_t>(std::clamp(node.estimated_rows, 0.0, 1e12))});
    return passing;
  }
};

/// Moves `block` to the counter's next values, and cuts it short at the end of 64 bits.
void Reserve(const RecordStore& counters, SequenceBlock& block) {
  const SequenceBlock wanted = block;
  counters.Update(std::to_string(block.counter), Durability::kSynced,
                  [&](std::optional<std::string>& stored) {
                    const Int128 next = stored ? DecodeRecord<CounterRecord>(*stored).next : wanted.first;
                    const Int128 room = wanted.step > 0 ? INT64_MAX - next : next - INT64_MIN;
                    const Int128 fitting =
                        room < 0 ? 0 : (room / (wanted.step > 0 ? wanted.step : -Int128{wanted.step})) + 1;
                    block.first = static_cast<int64_t>(next);
                    block.size = std::min<Int128>(wanted.size, fitting);
                    stored = EncodeRecord(CounterRecord{next + (Int128{block.step} * block.size)});
                  });
}

/// Does nothing if another statement has reserved values since.
void GiveBack(const RecordStore& counters, const SequenceBlock& block, uint64_t taken) {
  if (taken >= block.size) return;
  const auto after = [&](uint64_t count) { return block.first + (Int128{block.step} * count); };
  counters.Update(std::to_string(block.counter), Durability::kLazy, [&](std::optional<std::string>& stored) {
    if (stored && DecodeRecord<CounterRecord>(*stored).next == after(block.size))
      stored = EncodeRecord(CounterRecord{after(taken)});
  });
}

}  // namespace

uint64_t NewCounter() { return Uuid::Random().low >> 1; }

Int128 NextValue(Catalog& catalog, const Sequence& sequence) {
  const std::optional<std::string> stored =
      catalog.Records(kCounterRecords).Get(std::to_string(sequence.counter));
  return stored ? DecodeRecord<CounterRecord>(*stored).next : sequence.start;
}

void ForkCounter(Catalog& catalog, Sequence& sequence) {
  const CounterRecord position{NextValue(catalog, sequence)};
  sequence.counter = NewCounter();
  // The commit that follows makes this durable.
  const KeyValue record{std::to_string(sequence.counter), EncodeRecord(position)};
  catalog.Records(kCounterRecords).Put({&record, 1}, Durability::kLazy);
}

bool DrawsFromSequences(const LogicalPlan& plan) {
  SequenceNeeds needs;
  needs.Add(*plan.root);
  for (const PlanPtr& shared : plan.shared) {
    if (shared) needs.Add(*shared);
  }
  return !needs.blocks.empty();
}

QueryResult RunWithSequences(Catalog& catalog, const PhysicalPlan& plan,
                             FunctionRef<QueryResult(const PhysicalPlan&)> run) {
  if (!plan.draws_from_sequences) return run(plan);
  SequenceNeeds needs;
  for (const Fragment& fragment : plan.fragments) needs.Add(*fragment.root);
  for (const PlanPtr& shared : plan.shared) {
    if (shared) needs.Add(*shared);
  }
  const RecordStore counters = catalog.Records(kCounterRecords);
  auto supplied = Deserialize<PhysicalPlan>(Serialize(plan));
  for (Int128 growth = 1;; growth *= kBlockGrowth) {
    supplied.sequences.clear();
    for (auto [counter, block] : needs.blocks) {
      const Int128 wanted = (Int128{block.size} * needs.rows + needs.single_calls[counter]) * growth;
      block.size = std::min<Int128>(wanted, INT64_MAX);
      Reserve(counters, supplied.sequences.emplace_back(block));
    }
    QueryResult result;
    try {
      result = run(supplied);
    } catch (const Error& error) {
      // Nobody has seen the values of a run that failed.
      for (const SequenceBlock& block : supplied.sequences) GiveBack(counters, block, 0);
      if (error.code() != errors::kSequenceBlockSpent.code || growth > INT32_MAX) throw;
      continue;
    }
    FIRN_CHECK(result.outcome.sequence_values_taken.size() == supplied.sequences.size());
    for (size_t i = 0; i < supplied.sequences.size(); ++i)
      GiveBack(counters, supplied.sequences[i], result.outcome.sequence_values_taken[i]);
    return result;
  }
}

}  // namespace firn
