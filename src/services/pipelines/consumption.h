#pragma once

#include "services/statement_context.h"
#include "sql/statement.h"

namespace firn {

/// Once `statement` is prepared: if it writes, has it lock the streams that it reads and move their
/// frontiers. In any case its transaction will go on seeing the same rows in them.
void TrackStreams(StatementContext& context, const ast::Statement& statement, PreparedStatement& prepared);

/// `stream` with its frontier at `frontier`, and its holds to match.
Object WithFrontier(const Snapshot& catalog, Object stream, Point frontier);

}  // namespace firn
