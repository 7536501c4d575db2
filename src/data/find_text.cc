#include "data/find_text.h"

// Most text is too short for wider vectors to pay, so this uses only the instructions that every CPU has.
#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace firn {

size_t FindText(std::string_view haystack, std::string_view needle, size_t from) {
  namespace hn = hwy::HWY_NAMESPACE;
  if (from > haystack.size() || haystack.size() - from < needle.size()) return std::string_view::npos;
  if (needle.size() < 2) return needle.empty() ? from : haystack.find(needle[0], from);

  const size_t last = needle.size() - 1;
  const size_t places = haystack.size() - last;
  const auto rest_matches = [&](size_t at) {
    return std::memcmp(haystack.data() + at + 1, needle.data() + 1, last - 1) == 0;
  };
  const hn::CappedTag<uint8_t, 16> tag;
  const size_t lanes = hn::Lanes(tag);
  if (places < lanes) {
    for (size_t at = from; at < places; ++at) {
      if (haystack[at] == needle[0] && haystack[at + last] == needle[last] && rest_matches(at)) return at;
    }
    return std::string_view::npos;
  }

  const auto* bytes = reinterpret_cast<const uint8_t*>(haystack.data());
  const auto first_byte = hn::Set(tag, static_cast<uint8_t>(needle[0]));
  const auto last_byte = hn::Set(tag, static_cast<uint8_t>(needle[last]));
  for (size_t at = from; at < places; at += lanes) {
    const size_t start = std::min(at, places - lanes);  // The final block overlaps the one before.
    const auto ends_match = hn::And(hn::Eq(hn::LoadU(tag, bytes + start), first_byte),
                                    hn::Eq(hn::LoadU(tag, bytes + start + last), last_byte));
    for (uint64_t bits = hn::BitsFromMask(tag, ends_match) >> (at - start); bits != 0; bits &= bits - 1) {
      const size_t candidate = at + __builtin_ctzll(bits);
      if (rest_matches(candidate)) return candidate;
    }
  }
  return std::string_view::npos;
}

}  // namespace firn
