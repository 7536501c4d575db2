#pragma once

#include <vector>

#include "compiler/binder/binder.h"

/// The statements that write rows, other than a plain INSERT.
namespace firn {

struct BoundWrite {
  /// Indexed by TableWriteNode::target. No table repeats.
  std::vector<ObjectPtr> tables;
  /// It has no columns. Its root is a TableWriteNode, or a TableChangeNode for the first of `tables`.
  BoundQuery query;
};

BoundWrite BindMultiInsert(const ast::MultiInsert& insert, const BindInputs& inputs);
BoundWrite BindUpdate(const ast::Update& update, const BindInputs& inputs);
BoundWrite BindDelete(const ast::Delete& statement, const BindInputs& inputs);
BoundWrite BindMerge(const ast::Merge& merge, const BindInputs& inputs);

}  // namespace firn
