#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "compiler/binder/binder.h"
#include "services/statement_context.h"

/// The steps between the binder and the catalog that queries and writes share.
namespace firn {

/// While preparing: requires the privileges that `uses` call for.
void RequireUses(StatementContext& context, const std::vector<ObjectUse>& uses);

/// While preparing: requires what `query` needs, the warehouse included, and plans it for that warehouse.
std::shared_ptr<const PhysicalPlan> Compile(StatementContext& context, BoundQuery query,
                                            std::optional<ResultTarget> result = std::nullopt);

/// Plans `query` for the warehouse that has been chosen, and requires nothing.
PhysicalPlan PlanQuery(StatementContext& context, BoundQuery query, const Settings& settings);

/// While running: adds the files that a plan wrote to `table`, and returns how many rows they hold.
uint64_t AddWrittenFiles(StatementContext& context, ObjectId table, std::vector<WrittenFile> written);

}  // namespace firn
