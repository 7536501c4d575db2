#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/function_ref.h"

namespace firn {

/// An ordered map whose copies share structure: a copy is free, and a change costs O(log n) and leaves other
/// copies alone. It is a treap, with priorities hashed from the keys.
template <class T>
class PersistentMap {
 public:
  const T* Find(std::string_view key) const {
    const Node* node = root_.get();
    while (node && node->key != key) node = (key < node->key ? node->left : node->right).get();
    return node ? &node->value : nullptr;
  }

  void Put(std::string key, T value) {
    auto [before, after] = Split(root_, key);
    const size_t priority = std::hash<std::string>()(key);
    root_ = Join(Join(before, std::make_shared<Node>(std::move(key), std::move(value), priority)), after);
  }

  void Erase(std::string_view key) {
    const auto [before, after] = Split(root_, key);
    root_ = Join(before, after);
  }

  /// Visits in order the values whose keys start with `prefix`.
  void ForEach(std::string_view prefix, FunctionRef<void(const T&)> visit) const {
    Visit(root_.get(), prefix, visit);
  }

 private:
  struct Node;
  using NodePtr = std::shared_ptr<const Node>;
  struct Node {
    std::string key;
    T value;
    size_t priority = 0;
    NodePtr left = nullptr;
    NodePtr right = nullptr;
  };

  static NodePtr With(const Node& node, NodePtr left, NodePtr right) {
    return std::make_shared<Node>(node.key, node.value, node.priority, std::move(left), std::move(right));
  }

  /// The entries below `key`, and those above it.
  static std::pair<NodePtr, NodePtr> Split(const NodePtr& node, std::string_view key) {
    if (!node) return {};
    if (node->key == key) return {node->left, node->right};
    if (node->key < key) {
      auto [before, after] = Split(node->right, key);
      return {With(*node, node->left, std::move(before)), std::move(after)};
    }
    auto [before, after] = Split(node->left, key);
    return {std::move(before), With(*node, std::move(after), node->right)};
  }

  static NodePtr Join(const NodePtr& before, const NodePtr& after) {
    if (!before || !after) return before ? before : after;
    if (before->priority > after->priority) return With(*before, before->left, Join(before->right, after));
    return With(*after, Join(before, after->left), after->right);
  }

  static void Visit(const Node* node, std::string_view prefix, FunctionRef<void(const T&)> visit) {
    if (!node) return;
    const int order = node->key.compare(0, prefix.size(), prefix);
    if (order >= 0) Visit(node->left.get(), prefix, visit);
    if (order == 0) visit(node->value);
    if (order <= 0) Visit(node->right.get(), prefix, visit);
  }

  NodePtr root_;
};

}  // namespace firn
