#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <unordered_map>
#include <utility>

namespace firn {

/// A map that knows its entries' sizes, and which was used longest ago. Its owner decides when to evict.
template <class Key, class Item, class Hash = std::hash<Key>>
class LruMap {
 public:
  struct Entry {
    Key key;
    Item item;
    uint64_t bytes = 0;
  };

  /// Counts as a use. Null if absent.
  const Item* Find(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.end(), entries_, found->second);
    return &found->second->item;
  }

  /// Requires: the key is absent.
  void Insert(const Key& key, Item item, uint64_t bytes) {
    index_.emplace(key, entries_.insert(entries_.end(), {key, std::move(item), bytes}));
    bytes_ += bytes;
  }

  void Erase(const Key& key) {
    if (const auto found = index_.find(key); found != index_.end()) Take(found->second);
  }

  /// Requires: not empty.
  Entry TakeOldest() { return Take(entries_.begin()); }

  bool empty() const { return entries_.empty(); }
  uint64_t bytes() const { return bytes_; }

 private:
  using Position = std::list<Entry>::iterator;

  Entry Take(Position position) {
    Entry entry = std::move(*position);
    entries_.erase(position);
    index_.erase(entry.key);
    bytes_ -= entry.bytes;
    return entry;
  }

  std::list<Entry> entries_;  // Oldest first.
  std::unordered_map<Key, Position, Hash> index_;
  uint64_t bytes_ = 0;
};

}  // namespace firn
