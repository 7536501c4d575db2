#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/node.h"

/// Reads the values of stage, file-format and copy options. A value of the wrong form is InvalidValue.
namespace firn::options {

Error InvalidValue(const ast::Option& option);
/// For an option that the statement does not take; "not implemented" if it is one of `unbuilt`.
Error Unknown(const ast::Option& option, std::initializer_list<std::string_view> unbuilt = {});

bool Boolean(const ast::Option& option);
uint64_t Count(const ast::Option& option);
const std::string& Text(const ast::Option& option);
/// A list of strings, or one string.
std::vector<std::string> Texts(const ast::Option& option);
/// The index of the value among the upper-case `words`.
size_t Choice(const ast::Option& option, std::span<const std::string_view> words);
/// A list of named options.
const ast::Options& Nested(const ast::Option& option);

/// An option with its value, as DESCRIBE lists it.
struct Property {
  std::string_view name;
  std::string_view type;  ///< String, Integer, Long, Boolean or List.
  std::string value;
};

}  // namespace firn::options
