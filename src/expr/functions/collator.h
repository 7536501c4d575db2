#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "data/collation.h"

struct UCollator;

namespace firn {

/// Applies one collation to text, through ICU if it is linguistic. For one thread at a time.
class Collator {
 public:
  explicit Collator(Collation collation);

  /// Replaces `out` with bytes that are equal and ordered as the texts are.
  void WriteKey(std::string_view text, std::string& out);
  /// Replaces `out` with one character for each of `text`, the same for those that compare equal. Searching
  /// folded text by bytes is then searching by the collation.
  void Fold(std::string_view text, std::string& out);
  std::string_view Trimmed(std::string_view text) const;

 private:
  char32_t FoldCharacter(char32_t code);
  void WriteLinguisticKey(std::string_view text, std::string& out);

  Collation collation_;
  std::unique_ptr<UCollator, void (*)(UCollator*)> rules_;
  std::unordered_map<char32_t, char32_t> folded_;
  std::string converted_;
  std::u16string wide_;
};

}  // namespace firn
