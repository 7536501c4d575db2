#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/variant/json.h"

/// XML as Snowflake holds it. An element is a marked object: `@` is its name, `@x` its attribute x, `$` its
/// content (an array, if it has several parts), and the name of a child is that child's place in the content.
namespace firn {

/// Appends the element that `text`, valid UTF-8, holds to `out`: nothing if it is blank. With `converts`,
/// text that spells a number or a boolean becomes one. Returns the problem, if it is malformed or past a
/// limit.
std::optional<std::string> ParseXml(std::string_view text, bool converts, std::string& out);

/// The child with this name and number, from 0; undefined if there is none.
Variant XmlChild(Variant element, std::string_view name, int64_t number);

/// Appends an element, or any other value in the form that TO_XML gives it.
void PrintXml(Variant value, bool indents, JsonPrinter& scalars, std::string& out);

}  // namespace firn
