#include "data/type.h"

#include <fmt/format.h>

#include "base/error.h"
#include "data/collation.h"

namespace firn {

std::string Type::ToString() const {
  switch (id) {
    case TypeId::kNull:
      return "NULL";
    case TypeId::kBoolean:
      return "BOOLEAN";
    case TypeId::kNumber:
      return fmt::format("NUMBER({},{})", precision, scale);
    case TypeId::kFloat:
      return "FLOAT";
    case TypeId::kText:
      if (collation == 0) return fmt::format("VARCHAR({})", length);
      return fmt::format("VARCHAR({}) COLLATE '{}'", length, Collation(collation).ToString());
    case TypeId::kBinary:
      return fmt::format("BINARY({})", length);
    case TypeId::kDate:
      return "DATE";
    case TypeId::kTime:
      return fmt::format("TIME({})", scale);
    case TypeId::kTimestampNtz:
      return fmt::format("TIMESTAMP_NTZ({})", scale);
    case TypeId::kTimestampLtz:
      return fmt::format("TIMESTAMP_LTZ({})", scale);
    case TypeId::kTimestampTz:
      return fmt::format("TIMESTAMP_TZ({})", scale);
    case TypeId::kVariant:
      return "VARIANT";
    case TypeId::kObject:
      return "OBJECT";
    case TypeId::kArray:
      return "ARRAY";
  }
  FIRN_UNREACHABLE();
}

}  // namespace firn
