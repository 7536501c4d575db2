#pragma once

#include <cstddef>

#include "base/function_ref.h"
#include "catalog/snapshot.h"

/// Edits of an object's grants. A grant whose grantor is 0 was made by the owner, whoever that is by now; any
/// other stands only as long as its grantor has the grant option.
namespace firn {

/// Repeating a grant changes nothing, but it may add the grant option.
void AddGrant(Object& object, const Grant& grant);

/// Removes the grants that are `chosen`, or only their grant option, and returns how many. Grants that
/// depended on them go too if `cascade`; otherwise that is an error.
size_t RevokeGrants(Object& object, FunctionRef<bool(const Grant&)> chosen, bool option_only, bool cascade);

/// Gives a new object the future grants of its schema, or if that has none for its kind, of its database.
void ApplyFutureGrants(const Snapshot& snapshot, Object& object);

}  // namespace firn
