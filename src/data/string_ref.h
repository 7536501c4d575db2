#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace firn {

/// A 16-byte view of a string: its length, then either up to 12 bytes in place (padded with zeros), or its
/// first 4 bytes and a pointer to all of them. Most comparisons end without following the pointer.
class StringRef {
 public:
  static constexpr uint32_t kInlineBytes = 12;

  StringRef() = default;
  /// Copies a short `text`; borrows a long one.
  explicit StringRef(std::string_view text) : size_(static_cast<uint32_t>(text.size())) {
    if (size_ > kInlineBytes) {
      const char* pointer = text.data();
      std::memcpy(bytes_, pointer, 4);
      std::memcpy(bytes_ + 4, static_cast<const void*>(&pointer), sizeof pointer);
    } else if (size_ >= 8) {
      std::memcpy(bytes_, text.data(), 8);
      std::memcpy(bytes_ + size_ - 4, text.data() + size_ - 4, 4);
    } else if (size_ >= 4) {
      std::memcpy(bytes_, text.data(), 4);
      std::memcpy(bytes_ + size_ - 4, text.data() + size_ - 4, 4);
    } else if (size_ > 0) {
      bytes_[0] = text[0];
      bytes_[size_ / 2] = text[size_ / 2];
      bytes_[size_ - 1] = text[size_ - 1];
    }
  }

  uint32_t size() const { return size_; }
  bool is_inline() const { return size_ <= kInlineBytes; }
  /// A short string's bytes lie inside this object, so take these from the vector's element, not a copy.
  const char* data() const {
    if (is_inline()) return bytes_;
    const char* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), bytes_ + 4, sizeof pointer);
    return pointer;
  }
  std::string_view view() const { return {data(), size_}; }

  /// The length and first four bytes.
  uint64_t head() const { return Word(0); }
  /// The rest of a short string, or the address of a long one.
  uint64_t tail() const { return Word(8); }
  /// The first four bytes, as a number that orders as they do.
  uint32_t prefix() const { return __builtin_bswap32(static_cast<uint32_t>(head() >> 32)); }

  bool operator==(const StringRef& other) const {
    if (head() != other.head()) return false;
    if (tail() == other.tail()) return true;
    return !is_inline() && std::memcmp(data(), other.data(), size_) == 0;
  }
  /// By unsigned bytes.
  int Compare(const StringRef& other) const {
    if (prefix() != other.prefix()) return prefix() < other.prefix() ? -1 : 1;
    return view().compare(other.view());
  }

 private:
  uint64_t Word(size_t offset) const {
    uint64_t word = 0;
    std::memcpy(&word, reinterpret_cast<const char*>(this) + offset, sizeof word);
    return word;
  }

  alignas(8) uint32_t size_ = 0;
  char bytes_[kInlineBytes] = {};
};

static_assert(sizeof(StringRef) == 16);

}  // namespace firn
