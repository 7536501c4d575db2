#pragma once

#include <span>
#include <string>

#include "services/control_functions.h"

/// An export is a clone of its table that hangs directly under the account, where no name reaches it and
/// upkeep does not look. So its files stay, whatever becomes of the table, until it is dropped.
namespace firn {

/// The value of SYSTEM$EXPORT_ICEBERG or SYSTEM$DROP_ICEBERG_EXPORT, as for BindControlFunction.
ExprPtr BindIcebergFunction(const StatementContext& context, const std::string& name,
                            std::span<const ExprPtr> args, QueryEffects& effects);

/// INFORMATION_SCHEMA.ICEBERG_EXPORTS: those that the session may drop.
ResultSet ListIcebergExports(const StatementContext& context, const TableCall& call);

}  // namespace firn
