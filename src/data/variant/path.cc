#include "data/variant/path.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/ascii.h"
#include "base/error.h"

namespace firn {
namespace {

constexpr ErrorKind kBadPath{100073, "22000"};

bool Take(std::string_view& rest, char wanted) {
  if (!rest.starts_with(wanted)) return false;
  rest.remove_prefix(1);
  return true;
}

/// Reads up to the closing `quote`, which stands for itself where it is doubled.
std::optional<std::string> ReadQuoted(std::string_view& rest, char quote) {
  std::string key;
  while (!rest.empty()) {
    const char next = rest.front();
    rest.remove_prefix(1);
    if (next == quote && !Take(rest, quote)) return key;
    key += next;
  }
  return std::nullopt;
}

std::optional<std::string> ReadKey(std::string_view& rest) {
  if (Take(rest, '"')) return ReadQuoted(rest, '"');
  const std::string_view key = rest.substr(0, rest.find_first_of(".:[]\""));
  rest.remove_prefix(key.size());
  return key.empty() ? std::nullopt : std::optional(std::string(key));
}

}  // namespace

VariantPath::VariantPath(std::string_view text) {
  std::string_view rest = text;
  const auto require = [&](bool holds) {
    if (holds) return;
    throw Error(kBadPath, fmt::format("Invalid extraction path '{}': invalid token at position {}.", text,
                                      text.size() - rest.size()));
  };
  const auto add_key = [&](std::optional<std::string> key) {
    require(key.has_value());
    steps_.push_back({std::move(*key)});
  };
  while (!rest.empty()) {
    if (!Take(rest, '[')) {
      require(steps_.empty() || Take(rest, '.') || Take(rest, ':'));
      add_key(ReadKey(rest));
      continue;
    }
    if (Take(rest, '\'')) {
      add_key(ReadQuoted(rest, '\''));
    } else if (Take(rest, '"')) {
      add_key(ReadQuoted(rest, '"'));
    } else {
      int64_t index = -1;
      const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), index).ptr;
      require(index >= 0);
      rest.remove_prefix(end - rest.data());
      steps_.push_back({.index = index});
    }
    require(Take(rest, ']'));
  }
}

Variant VariantPath::Follow(Variant value) const {
  for (const Step& step : steps_) value = step.index < 0 ? value.Member(step.key) : value.Element(step.index);
  return value;
}

std::string VariantPath::ToString() const {
  std::string text;
  for (const Step& step : steps_)
    step.index < 0 ? AppendPathKey(step.key, text) : AppendPathIndex(step.index, text);
  return text;
}

void AppendPathKey(std::string_view key, std::string& path) {
  const auto is_plain = [](char c) { return IsLetter(c) || IsDigit(c) || c == '_' || c == '$'; };
  if (!key.empty() && !IsDigit(key[0]) && std::ranges::all_of(key, is_plain)) {
    if (!path.empty()) path += '.';
    path += key;
    return;
  }
  path += "['";
  for (const char c : key) path.append(c == '\'' ? 2 : 1, c);
  path += "']";
}

void AppendPathIndex(size_t index, std::string& path) {
  path += '[';
  path += std::to_string(index);
  path += ']';
}

}  // namespace firn
