#include "data/buffer.h"

#include <algorithm>

#include "base/int128.h"

namespace firn {

std::shared_ptr<void> AllocateBytes(size_t bytes) {
  return std::make_shared_for_overwrite<Int128[]>((bytes + kBufferPadding + sizeof(Int128) - 1) /
                                                  sizeof(Int128));
}

void StringHeap::AddBlock(size_t at_least) {
  constexpr size_t kSmallest = 512;
  constexpr size_t kLargest = size_t{1} << 20;
  free_ = std::max(at_least, std::clamp(bytes_, kSmallest, kLargest));
  std::shared_ptr<void> block = AllocateBytes(free_);
  next_ = static_cast<char*>(block.get());
  bytes_ += free_;
  blocks_.push_back(std::move(block));
}

}  // namespace firn
