#include <fmt/format.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "compiler/binder/binder.h"

namespace firn {
namespace {

/// Snowflake lets a column be declared this long. Firn's values stop at kMaxTextLength all the same.
constexpr uint32_t kMaxDeclaredTextLength = 134'217'728;
constexpr uint32_t kMaxDeclaredBinaryLength = 67'108'864;
constexpr uint32_t kMaxFractionDigits = 9;

struct TypeSpelling {
  std::string_view name;
  Type type;  ///< Without parameters.
  size_t most_parameters = 0;
};

constexpr Type kNtz = Type::Timestamp(TypeId::kTimestampNtz);
constexpr Type kLtz = Type::Timestamp(TypeId::kTimestampLtz);
constexpr Type kTz = Type::Timestamp(TypeId::kTimestampTz);

constexpr TypeSpelling kSpellings[] = {
    {"NUMBER", Type::Number(), 2},  {"DECIMAL", Type::Number(), 2},   {"DEC", Type::Number(), 2},
    {"NUMERIC", Type::Number(), 2}, {"INT", Type::Number()},          {"INTEGER", Type::Number()},
    {"BIGINT", Type::Number()},     {"SMALLINT", Type::Number()},     {"TINYINT", Type::Number()},
    {"BYTEINT", Type::Number()},    {"FLOAT", Type::Float(), 1},      {"FLOAT4", Type::Float()},
    {"FLOAT8", Type::Float()},      {"DOUBLE", Type::Float()},        {"REAL", Type::Float()},
    {"VARCHAR", Type::Text(), 1},   {"VARCHAR2", Type::Text(), 1},    {"STRING", Type::Text(), 1},
    {"TEXT", Type::Text(), 1},      {"NVARCHAR", Type::Text(), 1},    {"NVARCHAR2", Type::Text(), 1},
    {"CHAR", Type::Text(1), 1},     {"CHARACTER", Type::Text(1), 1},  {"NCHAR", Type::Text(1), 1},
    {"BINARY", Type::Binary(), 1},  {"VARBINARY", Type::Binary(), 1}, {"BOOLEAN", Type::Boolean()},
    {"BOOL", Type::Boolean()},      {"DATE", Type::Date()},           {"TIME", Type::Time(), 1},
    {"DATETIME", kNtz, 1},          {"TIMESTAMP_NTZ", kNtz, 1},       {"TIMESTAMPNTZ", kNtz, 1},
    {"TIMESTAMP_LTZ", kLtz, 1},     {"TIMESTAMPLTZ", kLtz, 1},        {"TIMESTAMP_TZ", kTz, 1},
    {"TIMESTAMPTZ", kTz, 1},        {"VARIANT", Type::Variant()},     {"OBJECT", Type::Object()},
    {"ARRAY", Type::Array()}};

constexpr std::string_view kMissingTypes[] = {"GEOGRAPHY", "GEOMETRY", "DECFLOAT",
                                              "FILE",      "UUID",     "INTERVAL"};

uint32_t Parameter(const ast::TypeName& name, size_t index, uint32_t least, uint32_t most,
                   std::string_view what) {
  const uint32_t value = name.parameters[index];
  if (value >= least && value <= most) return value;
  throw Error(errors::kInvalidType,
              fmt::format("Invalid {}: {}. Must be between {} and {}.", what, value, least, most),
              name.position);
}

Type WithParameters(Type type, const ast::TypeName& name) {
  switch (type.id) {
    case TypeId::kNumber:
      type.precision = Parameter(name, 0, 1, kMaxPrecision, "number precision");
      if (name.parameters.size() == 2) {
        type.scale = Parameter(name, 1, 0, std::min<uint32_t>(type.precision, kMaxScale), "number scale");
      }
      return type;
    case TypeId::kFloat:
      return type;
    case TypeId::kText:
      return Type::Text(
          std::min(Parameter(name, 0, 1, kMaxDeclaredTextLength, "character length"), kMaxTextLength));
    case TypeId::kBinary:
      return Type::Binary(
          std::min(Parameter(name, 0, 1, kMaxDeclaredBinaryLength, "binary length"), kMaxBinaryLength));
    default:
      type.scale = Parameter(name, 0, 0, kMaxFractionDigits, "time precision");
      return type;
  }
}

}  // namespace

Type BindType(const ast::TypeName& name, const Settings& settings) {
  const std::string spelled = name.name == "TIMESTAMP"
                                  ? AsciiUpper(settings.Get("TIMESTAMP_TYPE_MAPPING", "TIMESTAMP_NTZ"))
                                  : name.name;
  const auto* found = std::ranges::find(kSpellings, spelled, &TypeSpelling::name);
  if (found == std::end(kSpellings)) {
    if (std::ranges::contains(kMissingTypes, spelled))
      throw NotImplemented("data type " + spelled, name.position);
    throw Error(errors::kUnknownType, "Unsupported data type '" + spelled + "'.", name.position);
  }
  if (name.parameters.size() > found->most_parameters) {
    throw Error(errors::kInvalidType, "Too many parameters for data type '" + name.name + "'.",
                name.position);
  }
  return name.parameters.empty() ? found->type : WithParameters(found->type, name);
}

}  // namespace firn
