#include "services/scripting/variables.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error_codes.h"

namespace firn::scripting {

Variables::Hidden::Hidden(Variables& variables, size_t depth) : variables_(variables) {
  variables_.hidden_.emplace_back(depth, variables_.depth());
}

void Variables::Declare(const std::string& name, Entry entry) {
  if (scopes_.back().emplace(name, std::move(entry)).second) return;
  throw Error(kScriptError, fmt::format("Variable with name '{}' declared twice.", name));
}

Variables::Entry* Variables::FindEntry(const std::string& name) {
  for (size_t i = scopes_.size(); i-- > 0;) {
    if (std::ranges::any_of(hidden_, [&](const auto& range) { return i >= range.first && i < range.second; }))
      continue;
    if (const auto found = scopes_[i].find(name); found != scopes_[i].end()) return &found->second;
  }
  return nullptr;
}

ExprPtr Variables::ValueOf(const std::vector<std::string>& name) {
  if (const Scalar* scalar = name.size() == 1 ? Find<Scalar>(name[0]) : nullptr) return scalar->value;
  const Record* record = name.size() == 2 ? Find<Record>(name[0]) : nullptr;
  return record != nullptr && record->fields.contains(name[1]) ? record->fields.at(name[1]) : nullptr;
}

Error Variables::NotDeclared(const ast::Identifier& name, std::string_view noun) {
  return {errors::kInvalidIdentifier,
          fmt::format("invalid identifier '{}': no {} has that name", name.text, noun), name.position};
}

}  // namespace firn::scripting
