#include "expr/functions/collator.h"

#include <unicode/uchar.h>
#include <unicode/ucol.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

#include <algorithm>

#include "base/error.h"
#include "data/utf8.h"
#include "expr/functions/letter_case.h"

namespace firn {
namespace {

using enum Collation::Specifier;

UCollator* OpenRules(Collation collation) {
  if (!collation.is_linguistic()) return nullptr;
  UErrorCode status = U_ZERO_ERROR;
  UCollator* rules = ucol_open(collation.locale().c_str(), &status);
  const auto set = [&](UColAttribute attribute, UColAttributeValue value) {
    ucol_setAttribute(rules, attribute, value, &status);
  };
  if (collation.Has(kAccentInsensitive)) {
    set(UCOL_STRENGTH, UCOL_PRIMARY);
    if (!collation.Has(kCaseInsensitive)) set(UCOL_CASE_LEVEL, UCOL_ON);
  } else {
    set(UCOL_STRENGTH, collation.Has(kCaseInsensitive) ? UCOL_SECONDARY : UCOL_TERTIARY);
  }
  if (collation.Has(kPunctuationInsensitive)) set(UCOL_ALTERNATE_HANDLING, UCOL_SHIFTED);
  if (collation.Has(kPunctuationSensitive)) set(UCOL_ALTERNATE_HANDLING, UCOL_NON_IGNORABLE);
  if (collation.Has(kLowerFirst)) set(UCOL_CASE_FIRST, UCOL_LOWER_FIRST);
  if (collation.Has(kUpperFirst)) set(UCOL_CASE_FIRST, UCOL_UPPER_FIRST);
  FIRN_CHECK(U_SUCCESS(status));
  return rules;
}

char32_t LowerOf(char32_t code) { return u_tolower(static_cast<UChar32>(code)); }

/// The letter under the accents.
char32_t BaseOf(char32_t code) {
  // A stroke is an accent to ICU, though Unicode does not decompose these.
  constexpr std::u32string_view kStroked = U"ØøŁłĐđĦħ";
  if (const size_t at = kStroked.find(code); at != std::u32string_view::npos) return U"OoLlDdHh"[at];
  UErrorCode status = U_ZERO_ERROR;
  char16_t parts[8] = {};
  const int32_t count = unorm2_getDecomposition(unorm2_getNFDInstance(&status), static_cast<UChar32>(code),
                                                parts, std::size(parts), &status);
  return count > 0 && U_SUCCESS(status) && IsCodePoint(parts[0]) ? parts[0] : code;
}

}  // namespace

Collator::Collator(Collation collation) : collation_(collation), rules_(OpenRules(collation), ucol_close) {}

std::string_view Collator::Trimmed(std::string_view text) const {
  if (collation_.trims_left()) text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return collation_.trims_right() ? text.substr(0, text.find_last_not_of(' ') + 1) : text;
}

void Collator::WriteKey(std::string_view text, std::string& out) {
  text = Trimmed(text);
  if (collation_.Has(kUpper) || collation_.Has(kLower)) {
    collation_.Has(kUpper) ? ToUpper(text, converted_) : ToLower(text, converted_);
    text = converted_;
  }
  if (rules_) {
    WriteLinguisticKey(text, out);
  } else {
    out = text;
  }
}

void Collator::WriteLinguisticKey(std::string_view text, std::string& out) {
  UErrorCode status = U_ZERO_ERROR;
  int32_t length = 0;
  wide_.resize(text.size() + 1);
  u_strFromUTF8(wide_.data(), static_cast<int32_t>(wide_.size()), &length, text.data(),
                static_cast<int32_t>(text.size()), &status);
  FIRN_CHECK(U_SUCCESS(status));
  const auto write = [&] {
    return static_cast<size_t>(ucol_getSortKey(rules_.get(), wide_.data(), length,
                                               reinterpret_cast<uint8_t*>(out.data()),
                                               static_cast<int32_t>(out.size())));
  };
  out.resize((2 * text.size()) + 16);
  const size_t needed = write();
  const bool was_cut = needed > out.size();
  out.resize(needed);
  if (was_cut) write();
}

char32_t Collator::FoldCharacter(char32_t code) {
  if (collation_.Has(kUpper)) code = u_toupper(static_cast<UChar32>(code));
  if (collation_.Has(kLower)) code = LowerOf(code);
  if (!rules_) return code;
  const auto key_of = [&](char32_t character) {
    std::string text;
    std::string key;
    AppendCharacter(character, text);
    WriteLinguisticKey(text, key);
    return key;
  };
  // The rules judge each guess: Spanish keeps ñ from n, and Turkish pairs I with the dotless ı.
  const std::string key = key_of(code);
  const char32_t lower = LowerOf(u_toupper(static_cast<UChar32>(code)));
  for (const char32_t guess : {BaseOf(lower), lower, BaseOf(code), U'ı'}) {
    if (key_of(guess) == key) return guess;
  }
  return code;
}

void Collator::Fold(std::string_view text, std::string& out) {
  out.clear();
  for (size_t at = 0; at < text.size();) {
    const auto [entry, is_new] = folded_.try_emplace(NextCharacter(text, at));
    if (is_new) entry->second = FoldCharacter(entry->first);
    AppendCharacter(entry->second, out);
  }
}

}  // namespace firn
