#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "expr/scalar_function.h"

namespace firn {

/// Runs the kernel of a call, a comparison or an IN, sparing it NULLs, constants and dictionaries.
class KernelRunner {
 public:
  KernelRunner(const Expr& expr, const Settings& settings);

  /// Requires: at least one row.
  Vector Run(std::vector<Vector> args, size_t rows);

 private:
  /// What is known of the dictionary that the latest batches shared.
  struct DictionaryMemo {
    std::shared_ptr<const Vector> entries;
    size_t rows_seen = 0;
    std::shared_ptr<const Vector> results;
    bool failed = false;
  };

  Vector RunOnRows(std::vector<Vector> args, size_t rows);
  std::optional<Vector> RunOnEntries(const std::vector<Vector>& args, size_t rows);

  Type type_;
  std::unique_ptr<Kernel> kernel_;
  KernelInput input_ = KernelInput::kValuesAndNulls;
  bool is_volatile_ = false;
  std::optional<size_t> only_variable_;  // The one argument that is not a literal.
  DictionaryMemo memo_;
};

}  // namespace firn
