// Finding one text in another, and measuring how alike two are.

#include <algorithm>
#include <numeric>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "data/find_text.h"
#include "data/utf8.h"
#include "expr/function_registry.h"
#include "expr/functions/families.h"
#include "expr/functions/letter_case.h"

namespace firn {
namespace {

using Text = std::string_view;
constexpr size_t kNowhere = Text::npos;

int32_t Position(Text needle, Text text, int64_t start) {
  const auto skipped = static_cast<size_t>(std::max<int64_t>(start - 1, 0));
  const size_t found = FindText(text, needle, CharacterOffset(text, skipped));
  if (found == kNowhere) return 0;
  const size_t before = CountCharacters(text.substr(0, found));
  return before < skipped ? 0 : static_cast<int32_t>(before + 1);
}

int32_t BytePosition(Binary needle, Binary bytes, int64_t start) {
  const size_t found = FindText(bytes, needle, std::max<int64_t>(start - 1, 0));
  return found == kNowhere ? 0 : static_cast<int32_t>(found + 1);
}

void Replace(Text text, Text pattern, Text replacement, std::string& out) {
  size_t at = 0;
  for (size_t found = 0; !pattern.empty() && (found = FindText(text, pattern, at)) != kNowhere;
       at = found + pattern.size()) {
    out.append(text.substr(at, found - at)).append(replacement);
    if (out.size() / 4 > kMaxTextLength) CheckTextLength(out.size());
  }
  out += text.substr(at);
}

Text SplitPart(Text text, Text delimiter, int64_t number) {
  const auto next = [&](size_t from) {
    return delimiter.empty() ? kNowhere : FindText(text, delimiter, from);
  };
  if (number < 0) {
    number += 2;
    for (size_t at = next(0); at != kNowhere; at = next(at + delimiter.size())) ++number;
    if (number < 1) return {};
  }
  size_t start = 0;
  for (; number > 1; --number) {
    start = next(start);
    if (start == kNowhere) return {};
    start += delimiter.size();
  }
  return text.substr(start, next(start) - start);
}

std::optional<Text> Strtok(Text text, Text delimiters, int64_t number) {
  const auto skip = [&](size_t at, bool over_delimiters) {
    while (at < text.size() &&
           delimiters.contains(text.substr(at, CharacterBytes(text[at]))) == over_delimiters) {
      at += CharacterBytes(text[at]);
    }
    return at;
  };
  for (size_t start = skip(0, true); start < text.size() && number > 0;) {
    const size_t end = skip(start, false);
    if (--number == 0) return text.substr(start, end - start);
    start = skip(end, true);
  }
  return std::nullopt;
}

void Decode(Text text, std::vector<char32_t>& characters) {
  characters.clear();
  for (size_t at = 0; at < text.size();) characters.push_back(NextCharacter(text, at));
}

/// Work that grows with the product of two lengths cannot be cancelled, so it is limited.
void CheckComparisonSize(size_t a, size_t b) {
  constexpr size_t kMaxPairs = size_t{1} << 30;
  if (a * b > kMaxPairs)
    throw Error(errors::kInvalidArgument, "The strings are too long to compare for similarity");
}

class EditDistance {
 public:
  int32_t operator()(Text first, Text second, int64_t limit) {
    Decode(first, a_);
    Decode(second, b_);
    CheckComparisonSize(a_.size(), b_.size());
    costs_.resize(b_.size() + 1);
    std::iota(costs_.begin(), costs_.end(), 0);
    for (const char32_t character : a_) {
      int32_t diagonal = costs_[0]++;
      for (size_t j = 0; j < b_.size(); ++j) {
        const int32_t replaced = diagonal + (character == b_[j] ? 0 : 1);
        diagonal = costs_[j + 1];
        costs_[j + 1] = std::min({replaced, diagonal + 1, costs_[j] + 1});
      }
    }
    return static_cast<int32_t>(std::clamp<int64_t>(limit, 0, costs_.back()));
  }

 private:
  std::vector<char32_t> a_;
  std::vector<char32_t> b_;
  std::vector<int32_t> costs_;
};

/// From 0 to 100, ignoring case.
class JaroWinkler {
 public:
  int32_t operator()(Text first, Text second) {
    ToLower(first, lowered_);
    Decode(lowered_, a_);
    ToLower(second, lowered_);
    Decode(lowered_, b_);
    CheckComparisonSize(a_.size(), b_.size());
    double similarity = Jaro();
    if (similarity > 0.7) {
      const auto prefix = std::min<ptrdiff_t>(std::ranges::mismatch(a_, b_).in1 - a_.begin(), 4);
      similarity += 0.1 * static_cast<double>(prefix) * (1 - similarity);
    }
    return static_cast<int32_t>((100 * similarity) + 1e-9);
  }

 private:
  double Jaro() {
    const size_t reach = std::max<size_t>(std::max(a_.size(), b_.size()) / 2, 1) - 1;
    taken_.assign(b_.size(), 0);
    matched_.clear();
    for (size_t i = 0; i < a_.size(); ++i) {
      for (size_t j = i - std::min(i, reach); j <= i + reach && j < b_.size(); ++j) {
        if (taken_[j] != 0 || a_[i] != b_[j]) continue;
        taken_[j] = 1;
        matched_.push_back(a_[i]);
        break;
      }
    }
    if (matched_.empty()) return 0;
    size_t out_of_order = 0;
    for (size_t j = 0, next = 0; j < b_.size(); ++j) {
      if (taken_[j] != 0 && b_[j] != matched_[next++]) ++out_of_order;
    }
    const size_t in_place = matched_.size() - (out_of_order / 2);
    const auto share = [](size_t part, size_t whole) {
      return static_cast<double>(part) / static_cast<double>(whole);
    };
    return (share(matched_.size(), a_.size()) + share(matched_.size(), b_.size()) +
            share(in_place, matched_.size())) /
           3;
  }

  std::string lowered_;
  std::vector<char32_t> a_;
  std::vector<char32_t> b_;
  std::vector<char32_t> matched_;
  std::vector<int32_t> taken_;
};

/// With `kRepeatsFirst`, the second letter counts even if it sounds as the first does: Pfister is P123.
template <bool kRepeatsFirst>
void Soundex(Text text, std::string& out) {
  // By letter. Vowels are 0; H and W, which do not part equal codes, are '-'.
  constexpr Text kCodes = "0123012-02245501262301-202";
  char previous = 0;
  for (const char c : text) {
    if (!IsLetter(c)) continue;
    const char code = kCodes[AsciiUpper(c) - 'A'];
    if (out.empty()) {
      out += AsciiUpper(c);
      if (kRepeatsFirst) continue;
    } else if (code > '0' && code != previous) {
      out += code;
    }
    if (code != '-') previous = code;
  }
  out.resize(4, '0');
}

template <class T>
void AddTests(FunctionRegistry& registry) {
  registry.AddLambda("CONTAINS", Behavior::kTotal,
                     [](T text, T part) { return FindText(text, part) != kNowhere; });
  registry.AddLambda("STARTSWITH", Behavior::kTotal, [](T text, T part) { return text.starts_with(part); });
  registry.AddLambda("ENDSWITH", Behavior::kTotal, [](T text, T part) { return text.ends_with(part); });
}

}  // namespace

void AddTextSearch(FunctionRegistry& registry) {
  using enum Behavior;
  const Value one = Value::Integer(1);
  AddTests<Text>(registry);
  AddTests<Binary>(registry);
  registry.AddScalar<Position>("POSITION CHARINDEX", kTotal).Defaults({one});
  registry.AddScalar<BytePosition>("POSITION CHARINDEX", kTotal).Defaults({one});
  registry.AddScalar<Replace>("REPLACE", kTotal).Defaults({Value::String("")});
  registry.AddScalar<SplitPart>("SPLIT_PART", kTotal).KeepsType();
  registry.AddScalar<Strtok>("STRTOK", kTotal).Defaults({Value::String(" "), one}).KeepsType();
  registry.AddScalar<EditDistance>("EDITDISTANCE", kFallible).Defaults({Value::Integer(INT32_MAX)});
  registry.AddScalar<JaroWinkler>("JAROWINKLER_SIMILARITY", kFallible);
  registry.AddScalar<Soundex<false>>("SOUNDEX", kTotal).Returns(Type::Text(4));
  registry.AddScalar<Soundex<true>>("SOUNDEX_P123", kTotal).Returns(Type::Text(4));
}

}  // namespace firn
