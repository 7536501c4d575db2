#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "data/type.h"

/// Values as people and spreadsheets write them.
namespace firn {

/// One way to read a column's text. Where two differ only by convention, the second follows the first.
enum class Spelling : uint8_t { kBoolean, kDecimalPoint, kDecimalComma, kDayFirst, kMonthFirst, kTime };
inline constexpr size_t kSpellings = 6;

/// If `text` is spelled so, puts the value in `plain` as SQL reads it, and returns the least type that holds
/// it. Nothing is rounded or guessed: a number with leading zeros, or a year of two digits, is not read.
std::optional<Type> ReadAs(Spelling spelling, std::string_view text, std::string& plain);

/// Whether any Spelling reads it.
bool IsTyped(std::string_view text);
/// Such as n/a.
bool MeansNull(std::string_view text);
/// Such as `12 kg` or `$5`.
bool IsNumberWithUnit(std::string_view text);

}  // namespace firn
