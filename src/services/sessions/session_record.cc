#include "services/sessions/session_record.h"

#include <utility>

#include "base/serial.h"

namespace firn {
namespace {

struct StoredVariable {
  std::string name;
  ExprPtr value;
  int64_t created = 0;
  int64_t updated = 0;
  FIRN_FIELDS(name, value, created, updated)
};

struct StoredState {
  std::string database;
  std::string schema;
  std::string warehouse;
  std::string role;
  Parameters parameters;
  std::vector<StoredVariable> variables;
  SessionAuthority authority;
  FIRN_FIELDS(database, schema, warehouse, role, parameters, variables, authority)
};

}  // namespace

std::string EncodeSessionState(const SessionState& state) {
  StoredState stored{state.database, state.schema, state.warehouse, state.role, state.parameters};
  for (const auto& [name, variable] : state.variables) {
    stored.variables.push_back({name, variable.value, variable.created, variable.updated});
  }
  stored.authority = state.authority;
  return Serialize(stored);
}

SessionState DecodeSessionState(std::string_view bytes) {
  auto stored = Deserialize<StoredState>(bytes);
  SessionState state{stored.database, stored.schema, stored.warehouse, stored.role,
                     std::move(stored.parameters)};
  for (StoredVariable& variable : stored.variables) {
    state.variables[variable.name] = {std::move(variable.value), variable.created, variable.updated};
  }
  state.authority = std::move(stored.authority);
  return state;
}

}  // namespace firn
