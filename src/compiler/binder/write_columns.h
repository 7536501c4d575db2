#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/binder/expression_binder.h"
#include "plan/table_write.h"

/// What all statements that write a table's columns share.
namespace firn::binder {

/// The table that the statement `verb` writes. Throws if `name` means a view.
ObjectPtr ResolveTarget(const ast::Name& name, std::string_view verb, const BindInputs& inputs);

/// For each of `names`, its index in `table`; with no names, all of them.
std::vector<size_t> TargetIndexes(const Object& table, std::span<const ast::Identifier> names);
/// Throws errors::kInsertWidth unless the two are equal.
void CheckWidth(size_t expected, size_t given);

/// `value` in the type of `column`.
ExprPtr AssignTo(const TableColumn& column, ExprPtr value, const Settings& settings);
/// Likewise for a value as it was written, which may be DEFAULT.
ExprPtr BindValueFor(const Object& table, const TableColumn& column, const ast::Expr& value,
                     ExpressionBinder& binder);

/// Writes `values`, one for each column of `table`, over the rows of `input`. A null one means the default.
std::unique_ptr<TableWriteNode> PlanWrite(PlanPtr input, const Object& table, std::span<const ExprPtr> values,
                                          const BindInputs& inputs);

}  // namespace firn::binder
