#pragma once

#include "compiler/binder/inputs.h"

namespace firn {

/// The point that an AT or BEFORE clause names. Throws for one in the future, and for an unknown statement.
/// Whether some table's history reaches it is for Snapshot::VersionAt to say.
Point BindTimePoint(const ast::TimePoint& clause, const BindInputs& inputs);

}  // namespace firn
