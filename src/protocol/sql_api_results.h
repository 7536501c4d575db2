#pragma once

#include <cstddef>
#include <string_view>

#include "protocol/json_body.h"
#include "storage/object_store.h"

/// A result as the SQL API gives it. Partition 0 is the rows that a driver gets inline, and each chunk is a
/// further partition.
namespace firn {

inline constexpr std::string_view kSqlApiPath = "/api/v2/statements";
inline constexpr std::string_view kSqlApiClient = "SQLAPI";

/// Adds to a request's `parameters` how it wants its cells written, so that its result remembers.
void NoteCellStyle(bool nullable, ParameterTexts& parameters);

/// The members that name the statement in every reply.
Json HandleOf(const Query& query);

/// Throws errors::kBadRequest if there is no such partition. Requires: `query` has succeeded.
HttpResponse PartitionReply(const Query& query, size_t partition, ObjectStore& store);

}  // namespace firn
