#include "protocol/driver_requests.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/ascii.h"

namespace firn {
namespace {

using Json = nlohmann::json;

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

Json ReadObject(const HttpRequest& request, size_t limit) {
  const std::string text = request.ReadBody(limit);
  if (NestsTooDeeply(text))
    throw Malformed(fmt::format("the body nests deeper than {} levels", kMaxJsonDepth));
  Json body = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!body.is_object()) throw Malformed("the body is not a JSON object in UTF-8");
  return body;
}

/// Null if it is absent.
const Json& Member(const Json& object, const char* name) {
  static const Json kAbsent;
  const auto found = object.find(name);
  return found == object.end() ? kAbsent : *found;
}

/// An object, or null, which has no items.
const Json& ObjectMember(const Json& object, const char* name) {
  const Json& member = Member(object, name);
  if (!member.is_object() && !member.is_null()) throw Malformed(fmt::format("'{}' must be an object", name));
  return member;
}

std::optional<std::string> ScalarText(const Json& value, std::string_view name) {
  if (value.is_null()) return std::nullopt;
  if (value.is_structured()) throw Malformed(fmt::format("'{}' must be a single value", name));
  return value.is_string() ? value.get<std::string>() : value.dump();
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
    if (auto text = ScalarText(item.value(), item.key()))
      parameters[AsciiUpper(item.key())] = std::move(*text);
  }
  return parameters;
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

Credentials ReadCredentials(const Json& data, const std::string& client_address) {
  Credentials credentials{Credentials::Kind::kPassword, TextMember(data, "LOGIN_NAME"),
                          TextMember(data, "PASSWORD"), TextMember(data, "ACCOUNT_NAME"), client_address};
  const std::string authenticator = AsciiUpper(TextMember(data, "AUTHENTICATOR"));
  if (authenticator.empty() || authenticator == "SNOWFLAKE") return credentials;
  if (authenticator != "SNOWFLAKE_JWT" && authenticator != "PROGRAMMATIC_ACCESS_TOKEN") {
    throw NotImplemented("authenticator " + authenticator);
  }
  credentials.kind =
      authenticator == "SNOWFLAKE_JWT" ? Credentials::Kind::kKeyPair : Credentials::Kind::kAccessToken;
  credentials.secret = TextMember(data, "TOKEN");
  return credentials;
}

}  // namespace

LoginRequest ReadLogin(const HttpRequest& request) {
  const Json body = ReadObject(request, kMaxOtherBodyBytes);
  const Json& data = ObjectMember(body, "data");
  const auto parameter = [&](std::string_view name) {
    return std::string(request.Parameter(name).value_or(""));
  };
  return {ReadCredentials(data, request.client_address),
          {.client = {TextMember(data, "CLIENT_APP_ID"), TextMember(data, "CLIENT_APP_VERSION")},
           .database = parameter("databaseName"),
           .schema = parameter("schemaName"),
           .warehouse = parameter("warehouse"),
           .role = parameter("roleName"),
           .parameters = ParametersMember(data, "SESSION_PARAMETERS")}};
}

QuerySubmission ReadQuery(const HttpRequest& request) {
  const Json body = ReadObject(request, kMaxQueryBodyBytes);
  QueryRequest query{.text = RequiredText(body, "sqlText"),
                     .bind_stage = TextMember(body, "bindStage"),
                     .parameters = ParametersMember(body, "parameters"),
                     .describe_only = FlagMember(body, "describeOnly"),
                     .request_id = std::string(request.Parameter("requestId").value_or(""))};
  for (const auto& item : ObjectMember(body, "bindings").items()) {
    query.bindings[item.key()] = ReadBinding(item.value());
  }
  return {std::move(query), FlagMember(body, "asyncExec")};
}

std::string ReadAbort(const HttpRequest& request) {
  return RequiredText(ReadObject(request, kMaxOtherBodyBytes), "requestId");
}

std::string_view ReadToken(const HttpRequest& request) {
  constexpr std::string_view kScheme = "Snowflake Token=";
  std::string_view token = request.Header("Authorization").value_or("");
  if (!token.starts_with(kScheme)) return {};
  token.remove_prefix(kScheme.size());
  const bool quoted = token.size() >= 2 && token.starts_with('"') && token.ends_with('"');
  return quoted ? token.substr(1, token.size() - 2) : token;
}

}  // namespace firn
