#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/binder/context.h"

namespace firn::binder {

class RecursiveTable;

/// The CTEs of one WITH. Each is bound when it is first read, and all its readers share that plan; but one
/// that uses an enclosing query's columns is bound again for each.
class CommonTables {
 public:
  /// `environment` is the one around the WITH. Both must outlive this.
  CommonTables(std::span<const ast::CommonTable> tables, const Environment& environment);

  /// The environment in which the first `count` of them can be read.
  Environment Seeing(size_t count);

  /// The rows of the innermost CTE that `reference` can mean, if there is one.
  static std::optional<Relation> Read(const ast::NamedTable& reference, const Environment& environment);

 private:
  struct Binding {
    uint32_t subplan = 0;
    size_t height = 0;
  };

  Relation Read(size_t index, SourcePosition position);
  Relation Bind(size_t index);

  std::span<const ast::CommonTable> tables_;
  const Environment& environment_;
  std::unordered_map<std::string, size_t> indexes_;
  std::vector<std::optional<Binding>> bindings_;
  std::unordered_map<size_t, RecursiveTable*> being_bound_;
};

}  // namespace firn::binder
