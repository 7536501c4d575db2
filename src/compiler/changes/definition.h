#pragma once

#include <string>

#include "compiler/binder/binder.h"

/// Query differentiation: from a query and the changes of its tables to a plan for the query's own changes.
namespace firn::changes {

/// In a Definition, the field by which a scan offers its rows' ids. No file has it.
inline constexpr FieldId kRowIdField = kCurrentRowField + 1;
inline constexpr Type kRowIdType = Type::Number();

/// A query whose changes are wanted.
struct Definition {
  /// Unless there is an `obstacle`, one tree without correlation, in which every row has an id and the same
  /// rows always give the same result. No column is output twice. Its shape does not depend on any rows, so
  /// ids last.
  BoundQuery query;
  Column row_id;
  /// What keeps it from having a derivative, such as "LIMIT"; empty if nothing does.
  std::string obstacle;
  /// Whether its result may change though its tables do not.
  bool is_volatile = false;

  /// The output, then the row id.
  std::vector<Column> Columns() const;
};

/// `volatile_part` names what the binder has folded into a constant that will not last, if anything.
Definition Define(BoundQuery query, std::string volatile_part, const Settings& settings);
/// Leaves `query` as it is, with an `obstacle` whether or not it could have a derivative.
Definition DefineOpaque(BoundQuery query, std::string volatile_part);

/// Whether inserting into the tables of `node` can only add rows to it.
bool IsMonotonic(const PlanNode& node);

/// A row id made of `parts`.
ExprPtr RowIdOf(std::vector<ExprPtr> parts);

}  // namespace firn::changes
