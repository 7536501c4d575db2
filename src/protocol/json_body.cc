#include "protocol/json_body.h"

#include <fmt/format.h>

#include "base/ascii.h"
#include "protocol/driver_requests.h"

namespace firn {
namespace {

constexpr int kMaxJsonDepth = 32;

Error Malformed(std::string_view problem) {
  return {errors::kBadRequest, fmt::format("Bad request: {}.", problem)};
}

/// Checked before parsing, because each level of nesting takes far more memory than its one byte.
bool NestsTooDeeply(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size() && depth <= kMaxJsonDepth; ++i) {
    const char c = text[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      i += c == '\\' ? 1 : 0;
    } else {
      depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
    }
  }
  return depth > kMaxJsonDepth;
}

std::optional<std::string> ScalarText(const Json& value, std::string_view name) {
  if (value.is_null()) return std::nullopt;
  if (value.is_structured()) throw Malformed(fmt::format("'{}' must be a single value", name));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

Binding ReadBinding(const Json& json) {
  const Json& value = Member(json, "value");
  Binding binding{.type = AsciiUpper(RequiredText(json, "type")), .is_array = value.is_array()};
  if (binding.is_array) {
    for (const Json& element : value) binding.values.push_back(ScalarText(element, "value"));
  } else {
    binding.values.push_back(ScalarText(value, "value"));
  }
  return binding;
}

}  // namespace

Json ReadObject(const HttpRequest& request, size_t limit) {
  const std::string text = request.ReadBody(limit);
  if (NestsTooDeeply(text))
    throw Malformed(fmt::format("the body nests deeper than {} levels", kMaxJsonDepth));
  Json body = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!body.is_object()) throw Malformed("the body is not a JSON object in UTF-8");
  return body;
}

const Json& Member(const Json& object, const char* name) {
  static const Json kAbsent;
  const auto found = object.find(name);
  return found == object.end() ? kAbsent : *found;
}

const Json& ObjectMember(const Json& object, const char* name) {
  const Json& member = Member(object, name);
  if (!member.is_object() && !member.is_null()) throw Malformed(fmt::format("'{}' must be an object", name));
  return member;
}

std::string TextMember(const Json& object, const char* name) {
  return ScalarText(Member(object, name), name).value_or("");
}

std::string RequiredText(const Json& object, const char* name) {
  const Json& member = Member(object, name);
  if (!member.is_string()) throw Malformed(fmt::format("'{}' must be a string", name));
  return member.get<std::string>();
}

bool FlagMember(const Json& object, const char* name) {
  const Json& member = Member(object, name);
  if (member.is_null()) return false;
  if (!member.is_boolean()) throw Malformed(fmt::format("'{}' must be true or false", name));
  return member.get<bool>();
}

ParameterTexts ParametersMember(const Json& object, const char* name) {
  ParameterTexts parameters;
  for (const auto& item : ObjectMember(object, name).items()) {
    // JDBC describes itself in a parameter that is an object.
    if (item.key().starts_with('_')) continue;
    if (auto text = ScalarText(item.value(), item.key()))
      parameters[AsciiUpper(item.key())] = std::move(*text);
  }
  return parameters;
}

std::map<std::string, Binding, std::less<>> BindingsMember(const Json& object) {
  std::map<std::string, Binding, std::less<>> bindings;
  for (const auto& item : ObjectMember(object, "bindings").items())
    bindings[item.key()] = ReadBinding(item.value());
  return bindings;
}

std::string Dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace firn
