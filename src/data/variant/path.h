#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "data/variant/variant.h"

namespace firn {

/// A path written as text, as GET_PATH and FLATTEN take it: `a.b[0]."c d"['e']`.
class VariantPath {
 public:
  /// Empty text is the path to the value itself. Throws for a malformed path.
  explicit VariantPath(std::string_view text);

  /// Undefined if there is nothing there.
  Variant Follow(Variant value) const;
  /// As FLATTEN shows it.
  std::string ToString() const;

 private:
  struct Step {
    std::string key;
    int64_t index = -1;  // Negative for a key.
  };

  std::vector<Step> steps_;
};

// These extend the text of a path.
void AppendPathKey(std::string_view key, std::string& path);
void AppendPathIndex(size_t index, std::string& path);

}  // namespace firn
