#pragma once

#include <cstddef>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "protocol/http.h"
#include "services/query.h"

/// Bodies in JSON. Whatever is not of the type asked for is errors::kBadRequest.
namespace firn {

using Json = nlohmann::json;

/// The body, of at most `limit` bytes.
Json ReadObject(const HttpRequest& request, size_t limit);

/// Null if it is absent.
const Json& Member(const Json& object, const char* name);
/// An object, or null, which has no items.
const Json& ObjectMember(const Json& object, const char* name);
/// Any single value as text; empty if it is absent.
std::string TextMember(const Json& object, const char* name);
std::string RequiredText(const Json& object, const char* name);
bool FlagMember(const Json& object, const char* name);
ParameterTexts ParametersMember(const Json& object, const char* name);
std::map<std::string, Binding, std::less<>> BindingsMember(const Json& object);

/// Repairs text that is not UTF-8.
std::string Dump(const Json& json);

}  // namespace firn
