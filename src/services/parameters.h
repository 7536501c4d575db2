#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.h"

namespace firn {

/// Parameter values as a client or a statement wrote them, by name in any case.
using ParameterTexts = std::map<std::string, std::string, std::less<>>;

enum class ParameterType : uint8_t { kBoolean, kNumber, kString };

/// A parameter as it stands in some session.
struct SessionParameter {
  std::string_view name;
  std::string_view value;  ///< "true" or "false" for a boolean; an integer for a number.
  ParameterType type = ParameterType::kString;
  std::string_view default_value;
  std::string_view description;
  std::string_view level;  ///< Where it was set: "SESSION", "USER", "ACCOUNT", or empty if nowhere.
};

/// Session parameters: Snowflake's defaults, and the values that a session has put in their place.
class Parameters {
 public:
  /// Throws if the parameter is unknown or the value does not suit it. Names that only drivers use
  /// (CLIENT_*, JDBC_* and the like) are kept without being known.
  void Set(std::string_view name, std::string_view value);
  void Unset(std::string_view name);
  /// As Set, but skips unknown names: drivers send private ones at login and with statements.
  void SetFromClient(const ParameterTexts& values);

  /// Takes the parameters that the account or a user has set as this session's defaults. Skips other names.
  void Inherit(const ParameterTexts& values, std::string_view level);
  static bool IsKnown(std::string_view name);

  /// These take an upper-case name. Get gives "" for one that is unknown.
  std::string_view Get(std::string_view name) const;
  bool GetBoolean(std::string_view name) const { return Get(name) == "true"; }
  int64_t GetNumber(std::string_view name) const;

  /// Every parameter, by name. The views last until this changes.
  std::vector<SessionParameter> List() const;
  /// Those that drivers must be told of at login and in each reply.
  std::vector<SessionParameter> ListForClient() const;
  /// Only those that have been set, in the form that Settings takes.
  const ParameterTexts& overrides() const { return overrides_; }

  FIRN_FIELDS(overrides_, levels_, inherited_)

 private:
  std::vector<SessionParameter> Describe(bool for_client) const;

  ParameterTexts overrides_;
  ParameterTexts levels_;  // Of each of `overrides_`.
  std::map<std::string, std::pair<std::string, std::string>, std::less<>> inherited_;  // Value and level.
};

}  // namespace firn
