#include <string>

#include "expr/functions/families.h"

namespace firn {
namespace {

constexpr std::string_view kMissingNames =
    " ALL_USER_NAMES "
    "BUILD_SCOPED_FILE_URL BUILD_STAGE_FILE_URL "
    "CURRENT_ACCOUNT_NAME CURRENT_AVAILABLE_ROLES CURRENT_CLIENT CURRENT_IP_ADDRESS "
    "CURRENT_ORGANIZATION_NAME CURRENT_REGION CURRENT_ROLE_TYPE CURRENT_SCHEMAS CURRENT_SECONDARY_ROLES "
    "CURRENT_STATEMENT "
    "GETVARIABLE GET_ABSOLUTE_PATH GET_PRESIGNED_URL GET_RELATIVE_PATH GET_STAGE_LOCATION "
    "INVOKER_ROLE INVOKER_SHARE IS_DATABASE_ROLE_IN_SESSION "
    "IS_GRANTED_TO_INVOKER_ROLE IS_ROLE_IN_SESSION LAST_QUERY_ID MAP_CAT MAP_CONTAINS_KEY MAP_DELETE "
    "MAP_INSERT MAP_KEYS MAP_PICK MAP_SIZE SEARCH SEARCH_IP TO_GEOGRAPHY "
    "TO_GEOMETRY TRY_TO_GEOGRAPHY TRY_TO_GEOMETRY "
    "VECTOR_COSINE_SIMILARITY VECTOR_INNER_PRODUCT VECTOR_L1_DISTANCE VECTOR_L2_DISTANCE ";

constexpr std::string_view kMissingPrefixes[] = {"AI_", "H3_", "ST_", "SYSTEM$"};

}  // namespace

bool IsMissingFunction(std::string_view name) {
  for (const std::string_view prefix : kMissingPrefixes) {
    if (name.starts_with(prefix)) return true;
  }
  return !name.contains(' ') && kMissingNames.contains(" " + std::string(name) + " ");
}

}  // namespace firn
