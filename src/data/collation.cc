#include "data/collation.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/ascii.h"
#include "base/error.h"

namespace firn {
namespace {

constexpr ErrorKind kIncompatibleCollations{2078, "42846", true};
constexpr ErrorKind kInvalidCollation{2079, "22023", true};

/// A specification has at most one specifier of each.
enum class Aspect : uint8_t { kEncoding, kCase, kAccent, kPunctuation, kFirstLetter, kConversion, kTrimming };

struct Spelling {
  std::string_view text;
  Aspect aspect;
};

// In the order of Specifier.
constexpr Spelling kSpellings[] = {
    {"utf8", Aspect::kEncoding},  {"bin", Aspect::kEncoding},     {"cs", Aspect::kCase},
    {"ci", Aspect::kCase},        {"as", Aspect::kAccent},        {"ai", Aspect::kAccent},
    {"ps", Aspect::kPunctuation}, {"pi", Aspect::kPunctuation},   {"fl", Aspect::kFirstLetter},
    {"fu", Aspect::kFirstLetter}, {"upper", Aspect::kConversion}, {"lower", Aspect::kConversion},
    {"trim", Aspect::kTrimming},  {"ltrim", Aspect::kTrimming},   {"rtrim", Aspect::kTrimming}};

constexpr uint64_t MaskOf(Aspect first, Aspect last) {
  uint64_t mask = 0;
  for (size_t bit = 0; bit < std::size(kSpellings); ++bit) {
    if (kSpellings[bit].aspect >= first && kSpellings[bit].aspect <= last) mask |= uint64_t{1} << bit;
  }
  return mask;
}

// A locale is three letters of language and two of country, of five bits each, with 0 for one that is absent.
constexpr int kLocaleShift = 32;
constexpr int kLetterBits = 5;
constexpr size_t kLanguageLetters = 3;
constexpr size_t kCountryLetters = 2;
constexpr uint64_t kLocaleMask = ((uint64_t{1} << (kLetterBits * (kLanguageLetters + kCountryLetters))) - 1)
                                 << kLocaleShift;
constexpr uint64_t kEncodingMask = MaskOf(Aspect::kEncoding, Aspect::kEncoding);
constexpr uint64_t kLinguisticMask = kLocaleMask | MaskOf(Aspect::kCase, Aspect::kFirstLetter);

std::optional<uint64_t> PackLocale(std::string_view text) {
  const size_t mark = text.find('_');
  const std::string_view language = text.substr(0, mark);
  const std::string_view country = mark == std::string_view::npos ? "" : text.substr(mark + 1);
  if (language.size() < 2 || language.size() > kLanguageLetters || !std::ranges::all_of(language, IsLetter) ||
      (mark != std::string_view::npos && country.size() != kCountryLetters) ||
      !std::ranges::all_of(country, IsLetter)) {
    return std::nullopt;
  }
  uint64_t bits = 0;
  const auto pack = [&](std::string_view letters, size_t place) {
    for (const char letter : letters) bits |= uint64_t(letter - 'a' + 1) << (kLetterBits * place++);
  };
  pack(language, 0);
  pack(country, kLanguageLetters);
  return bits << kLocaleShift;
}

}  // namespace

Collation Collation::Parse(std::string_view specification) {
  const auto invalid = [&](std::string_view why) {
    return Error(kInvalidCollation, fmt::format("Invalid collation '{}': {}", specification, why));
  };
  const std::string text = AsciiLower(specification);
  uint64_t bits = 0;
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    const std::string_view word = std::string_view(text).substr(start, text.find('-', start) - start);
    const Spelling* known = std::ranges::find(kSpellings, word, &Spelling::text);
    // In first place, these are Czech, Assamese and Pashto.
    if (start == 0 && (known == std::end(kSpellings) || word == "cs" || word == "as" || word == "ps")) {
      bits = PackLocale(word).value_or(0);
      if (bits == 0) throw invalid(fmt::format("'{}' is not a locale", word));
    } else if (known == std::end(kSpellings)) {
      throw invalid(fmt::format("'{}' is not a specifier", word));
    } else if ((bits & MaskOf(known->aspect, known->aspect)) != 0) {
      throw invalid(fmt::format("'{}' conflicts with an earlier specifier", word));
    } else {
      bits |= uint64_t{1} << (known - kSpellings);
    }
    start += word.size() + 1;
  }
  if ((bits & kEncodingMask) != 0 && (bits & kLinguisticMask) != 0)
    throw invalid("utf8 takes no locale and no sensitivities");
  return Collation(bits);
}

Collation Collation::Merge(Collation a, Collation b) {
  const auto rank = [](Collation c) { return (c.empty() ? 0 : 1) + ((c.bits_ & kExplicit) != 0 ? 1 : 0); };
  if (rank(a) == rank(b) && a.bits_ != b.bits_) {
    throw Error(kIncompatibleCollations,
                fmt::format("Incompatible collations: '{}' and '{}'", a.ToString(), b.ToString()));
  }
  return rank(a) < rank(b) ? b : a;
}

bool Collation::is_linguistic() const { return (bits_ & kLinguisticMask) != 0; }
bool Collation::is_plain() const { return (bits_ & ~(kEncodingMask | kExplicit)) == 0; }

std::string Collation::locale() const {
  std::string text;
  for (size_t place = 0; place < kLanguageLetters + kCountryLetters; ++place) {
    const uint64_t letter = (bits_ >> (kLocaleShift + (kLetterBits * place))) % (1 << kLetterBits);
    if (letter == 0) continue;
    if (place == kLanguageLetters) text += '_';
    text += static_cast<char>('a' + letter - 1);
  }
  return text;
}

std::string Collation::ToString() const {
  std::string text = locale();
  for (size_t bit = 0; bit < std::size(kSpellings); ++bit) {
    if (Has(static_cast<Specifier>(bit))) text.append(text.empty() ? "" : "-").append(kSpellings[bit].text);
  }
  return text;
}

}  // namespace firn
