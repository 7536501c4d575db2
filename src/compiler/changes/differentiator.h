#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "compiler/changes/plan_builder.h"
#include "compiler/changes/table_delta.h"
#include "plan/sources.h"

namespace firn::changes {

/// An operator's rows at the start of an interval are kKept and kRemoved; at its end, kKept and kAdded.
/// The same row may be both removed and added.
///
/// So every row of every part is one that the query really had. Signed rows would instead join an old row to
/// a new one, and an expression could fail on a pair that never existed.
enum class Part : uint8_t { kBefore, kAfter, kKept, kRemoved, kAdded };

/// Gives each part of an operator from the parts of its inputs: one rule to an operator.
class Differentiator {
 public:
  /// `deltas` has an entry for each table of `definition`. All must outlive this.
  Differentiator(const Definition& definition, std::span<const TableDelta> deltas, PlanBuilder& builder);

  /// Null if there are known to be none, which is never so of kBefore and kAfter.
  /// Requires: `node` is in the definition.
  PlanPtr Rows(PlanNode& node, Part part);

 private:
  /// Two expressions that are equal if rows of an operator can affect each other.
  struct Key {
    ExprPtr affected;
    ExprPtr changed;
    CompareOp op = CompareOp::kSame;
  };
  /// The keys of the rows that are removed from, or added to, one input.
  struct ChangedKeys {
    std::vector<Key> keys;  ///< With none, any change affects every row.
    bool any = false;
    SharedRows values;
  };

  PlanPtr ScanFiles(const ScanNode& scan, const TableVersionPtr& files, std::string_view label = {});
  PlanPtr OfScan(ScanNode& scan, Part part);
  PlanPtr OfRewrittenScan(ScanNode& scan, Part part);
  PlanPtr OfUnion(PlanNode& node, Part part);
  PlanPtr OfInnerJoin(PlanNode& join, Part part);
  PlanPtr OfLeftDrivenJoin(JoinNode& join, Part part);
  PlanPtr OfGroups(PlanNode& node, Part part);

  bool Changes(const PlanNode& node) const;
  static std::vector<Key> KeysOf(const PlanNode& node);
  const ChangedKeys& ChangedKeysOf(PlanNode& node);
  /// The `rows` that have (kSemi) or lack (kAnti) one of the `changed` keys, as their `side`.
  PlanPtr Restrict(JoinType type, PlanPtr rows, const ChangedKeys& changed,
                   ExprPtr Key::* side = &Key::affected);

  const Definition& definition_;
  std::span<const TableDelta> deltas_;
  PlanBuilder& builder_;
  bool cancels_copies_;
  std::map<const PlanNode*, ChangedKeys> changed_keys_;
  std::map<const PlanNode*, SharedRows> net_scans_;
};

/// Whether some operator of `node` makes one row's result depend on other rows.
bool CombinesRows(const PlanNode& node);

}  // namespace firn::changes
