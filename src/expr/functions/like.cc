#include "data/find_text.h"
#include "data/utf8.h"
#include "expr/function_registry.h"
#include "expr/functions/families.h"
#include "expr/functions/letter_case.h"

namespace firn {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

/// A stretch of a pattern without `%`.
class Segment {
 public:
  void AddLiteral(std::string_view character) {
    bytes_ += character;
    ++characters_;
  }
  void AddWildcard() {
    AddLiteral({&kWildcard, 1});
    has_wildcards_ = true;
  }
  bool empty() const { return bytes_.empty(); }

  /// Where a match that starts at `at` ends.
  size_t MatchAt(std::string_view text, size_t at) const {
    if (!has_wildcards_)
      return bytes_.empty() || text.substr(at).starts_with(bytes_) ? at + bytes_.size() : kNowhere;
    for (const char byte : bytes_) {
      if (at == text.size() || (byte != kWildcard && byte != text[at])) return kNowhere;
      at += byte == kWildcard ? CharacterBytes(text[at]) : 1;
    }
    return at;
  }

  /// Where the first match from `at` on ends.
  size_t Find(std::string_view text, size_t at) const {
    if (!has_wildcards_) {
      const size_t found = FindText(text, bytes_, at);
      return found == kNowhere ? found : found + bytes_.size();
    }
    for (; at < text.size(); at += CharacterBytes(text[at])) {
      if (const size_t end = MatchAt(text, at); end != kNowhere) return end;
    }
    return kNowhere;
  }

  bool Ends(std::string_view text) const {
    if (!has_wildcards_) return bytes_.empty() || text.ends_with(bytes_);
    size_t start = text.size();
    for (size_t left = characters_; left > 0; left -= IsContinuationByte(text[start]) ? 0 : 1) {
      if (start-- == 0) return false;
    }
    return MatchAt(text, start) != kNowhere;
  }

 private:
  static constexpr char kWildcard = '\xFF';  // In no UTF-8 text.

  std::string bytes_;
  size_t characters_ = 0;
  bool has_wildcards_ = false;
};

class LikePattern {
 public:
  LikePattern(std::string_view pattern, std::string_view escape, bool ignores_case) : segments_(1) {
    std::string lowered;
    bool escaped = false;
    for (size_t at = 0; at < pattern.size(); at += CharacterBytes(pattern[at])) {
      const std::string_view character = pattern.substr(at, CharacterBytes(pattern[at]));
      if (!escaped && character == escape && at + character.size() < pattern.size()) {
        escaped = true;
        continue;
      }
      if (!escaped && character == "%") {
        if (segments_.size() == 1 || !segments_.back().empty()) segments_.emplace_back();
      } else if (!escaped && character == "_") {
        segments_.back().AddWildcard();
      } else {
        if (ignores_case) ToLower(character, lowered);
        segments_.back().AddLiteral(ignores_case ? lowered : character);
      }
      escaped = false;
    }
  }

  bool Matches(std::string_view text) const {
    size_t at = segments_.front().MatchAt(text, 0);
    if (segments_.size() == 1) return at == text.size();
    for (size_t i = 1; at != kNowhere && i + 1 < segments_.size(); ++i) at = segments_[i].Find(text, at);
    return at != kNowhere && segments_.back().Ends(text.substr(at));
  }

 private:
  std::vector<Segment> segments_;
};

/// (subject, pattern [, escape]); the escape is constant.
template <bool kIgnoresCase>
class Like {
 public:
  Like(const Expr& call, const Settings& /*settings*/) {
    if (call.args.size() > 2) escape_ = call.args[2]->value.string();
    if (call.args[1]->is_constant()) fixed_.emplace(call.args[1]->value.string(), escape_, kIgnoresCase);
  }

  bool operator()(std::string_view text, std::string_view pattern) {
    if (kIgnoresCase) {
      ToLower(text, lowered_);
      text = lowered_;
    }
    const auto compile = [&] { return LikePattern(pattern, escape_, kIgnoresCase); };
    return (fixed_ ? *fixed_ : last_.Get(pattern, compile)).Matches(text);
  }

 private:
  std::string escape_;
  std::optional<LikePattern> fixed_;
  LastMade<LikePattern> last_;
  std::string lowered_;
};

ExprPtr BindLike(const FunctionCall& call) {
  std::vector<ExprPtr> args = {call.Text(0), call.Text(1)};
  if (call.size() > 2 && call.type(2).id != TypeId::kNull) {
    std::string escape = call.ConstantText(2);
    if (CountCharacters(escape) > 1) throw call.InvalidValue(2, escape);
    if (!escape.empty()) args.push_back(MakeText(std::move(escape)));
  }
  return Invoke(call.name() == "LIKE" ? "like" : "ilike", std::move(args), Type::Boolean());
}

}  // namespace

void AddLike(FunctionRegistry& registry) {
  registry.Implement<Like<false>>("like", Behavior::kTotal);
  registry.Implement<Like<true>>("ilike", Behavior::kTotal);
  registry.AddRule("LIKE ILIKE", {2, 3}, BindLike);
}

}  // namespace firn
