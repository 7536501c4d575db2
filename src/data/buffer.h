#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "data/string_ref.h"

namespace firn {

/// Keeps memory alive for as long as any vector points into it.
using Owner = std::shared_ptr<const void>;

/// Kernels may read, and while filling a buffer write, this many bytes past its last element.
inline constexpr size_t kBufferPadding = 64;

/// Uninitialized, padded and aligned to 16 bytes.
std::shared_ptr<void> AllocateBytes(size_t bytes);

/// A fixed number of uninitialized elements. Fill it, then hand it to a Vector; copies share the memory.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size) : memory_(AllocateBytes(size * sizeof(T))), size_(size) {}

  static Buffer Zeroed(size_t size) {
    Buffer buffer(size);
    std::memset(static_cast<void*>(buffer.data()), 0, size * sizeof(T));
    return buffer;
  }

  T* data() const { return static_cast<T*>(memory_.get()); }
  T& operator[](size_t index) const { return data()[index]; }
  size_t size() const { return size_; }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  /// Forgets the elements from `size` on.
  void Truncate(size_t size) { size_ = size; }

  Owner TakeOwner() && { return std::move(memory_); }

 private:
  std::shared_ptr<void> memory_;
  size_t size_ = 0;
};

/// The bytes of long strings. What it hands out never moves, and is followed by kBufferPadding readable
/// bytes.
class StringHeap {
 public:
  /// A view of a copy of `text`.
  StringRef Add(std::string_view text) {
    if (text.size() <= StringRef::kInlineBytes) return StringRef(text);
    char* copy = Allocate(text.size());
    std::memcpy(copy, text.data(), text.size());
    return StringRef({copy, text.size()});
  }

  char* Allocate(size_t bytes) {
    if (bytes > free_) AddBlock(bytes);
    char* start = next_;
    next_ += bytes;
    free_ -= bytes;
    return start;
  }

  /// Keeps another owner's bytes alive too, so that views of them need no copy.
  void Retain(Owner owner) {
    if (owner && (blocks_.empty() || blocks_.back() != owner)) blocks_.push_back(std::move(owner));
  }

  /// Bytes allocated here, not counting those retained.
  size_t bytes() const { return bytes_; }

 private:
  void AddBlock(size_t at_least);

  std::vector<Owner> blocks_;
  char* next_ = nullptr;
  size_t free_ = 0;
  size_t bytes_ = 0;
};

}  // namespace firn
