#pragma once

#include <string_view>

#include "catalog/object.h"
#include "results/result_set.h"

namespace firn {

class StatementContext;

/// The rows that the session's role may see of a view in `database`'s INFORMATION_SCHEMA.
ResultSet ReadInformationView(const StatementContext& context, const Object& database, std::string_view name);

/// A stand-in for that schema, which the catalog does not hold. It has no id, and so contains nothing.
ObjectPtr InformationSchemaOf(const Object& database, ObjectId owner = 0);

}  // namespace firn
