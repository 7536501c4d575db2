#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "data/utf8.h"
#include "data/variant/xml.h"

namespace firn {
namespace {

using Text = std::string_view;

bool IsNameByte(char c) { return IsLetter(c) || IsDigit(c) || Text("_:.-").contains(c) || (c & 0x80) != 0; }

std::optional<char32_t> CharacterOf(Text entity) {
  static constexpr std::pair<Text, char32_t> kNamed[] = {
      {"lt", '<'}, {"gt", '>'}, {"amp", '&'}, {"quot", '"'}, {"apos", '\''}};
  for (const auto& [name, character] : kNamed) {
    if (entity == name) return character;
  }
  if (!entity.starts_with('#')) return std::nullopt;
  const bool is_hex = entity.starts_with("#x");
  const Text digits = entity.substr(is_hex ? 2 : 1);
  uint32_t code = 0;
  const auto [end, status] = std::from_chars(digits.begin(), digits.end(), code, is_hex ? 16 : 10);
  if (status != std::errc() || end != digits.end() || !IsCodePoint(code)) return std::nullopt;
  return code;
}

/// Declarations are skipped, so no entity is ever expanded but XML's own five. Others stay as they are.
void AppendUnescaped(Text text, std::string& out) {
  constexpr size_t kLongestEntity = 12;
  for (size_t at = 0; (at = text.find('&')) != Text::npos;) {
    out += text.substr(0, at);
    text.remove_prefix(at + 1);
    const size_t end = text.substr(0, kLongestEntity).find(';');
    const std::optional<char32_t> code = end == Text::npos ? std::nullopt : CharacterOf(text.substr(0, end));
    AppendCharacter(code.value_or('&'), out);
    if (code) text.remove_prefix(end + 1);
  }
  out += text;
}

/// Throws Error on bad text.
class XmlReader {
 public:
  XmlReader(Text text, bool converts) : rest_(text), converts_(converts) {}

  size_t unread() const { return rest_.size(); }

  void ReadDocument(std::string& out) {
    SkipBetweenElements();
    if (rest_.empty()) return;
    Expect("<", "not an XML element");
    ReadElement(out, 1);
    SkipBetweenElements();
    if (!rest_.empty()) Fail("garbage after valid input document");
  }

 private:
  [[noreturn]] static void Fail(Text what) { throw Error(errors::kInvalidArgument, std::string(what)); }

  bool Take(Text wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(wanted.size());
    return true;
  }
  void Expect(Text wanted, Text otherwise) {
    if (!Take(wanted)) Fail(otherwise);
  }
  Text TakeBytes(size_t count) { return std::exchange(rest_, rest_.substr(count)).substr(0, count); }
  Text TakeWhile(bool (*holds)(char)) {
    return TakeBytes(std::ranges::find_if_not(rest_, holds) - rest_.begin());
  }
  /// What comes before `end`, which it also takes.
  Text TakeUntil(Text end) {
    const size_t at = rest_.find(end);
    if (at == Text::npos) Fail("prematurely terminated XML document");
    return TakeBytes(at + end.size()).substr(0, at);
  }

  Text ReadName() {
    const Text name = TakeWhile(IsNameByte);
    if (name.empty()) Fail("missing tag or attribute name");
    TakeWhile(IsSpace);
    return name;
  }

  /// A comment or a processing instruction.
  bool SkipRemark() {
    const bool is_comment = Take("<!--");
    if (!is_comment && !Take("<?")) return false;
    TakeUntil(is_comment ? "-->" : "?>");
    return true;
  }

  void SkipBetweenElements() {
    do {
      TakeWhile(IsSpace);
      if (Take("<!DOCTYPE")) {
        if (rest_.substr(0, rest_.find('>')).contains('[')) TakeUntil("]");
        TakeUntil(">");
        TakeWhile(IsSpace);
      }
    } while (SkipRemark());
  }

  void WriteScalar(Text text, std::string& out) {
    const Text digits = text.substr(text.starts_with('-') ? 1 : 0);
    // A code such as 007 would lose its zeros.
    const bool is_number = !digits.empty() && IsDigit(digits[0]) &&
                           (digits[0] != '0' || digits.size() == 1 || !IsDigit(digits[1]));
    const size_t start = out.size();
    if (converts_ && (is_number || text == "true" || text == "false") && scalars_.Parse(text, out)) return;
    out.resize(start);
    WriteVariantString(VariantKind::kText, text, out);
  }

  void ReadAttribute(ContainerBuilder& element) {
    element.Add("@" + std::string(ReadName()));
    Expect("=", "missing attribute value");
    TakeWhile(IsSpace);
    const bool is_double = Take("\"");
    if (!is_double) Expect("'", "attribute value is not quoted");
    std::string value;
    AppendUnescaped(TakeUntil(is_double ? "\"" : "'"), value);
    WriteScalar(value, element.item());
    element.EndItem();
    TakeWhile(IsSpace);
  }

  /// Up to the next tag.
  std::string ReadText() {
    std::string text;
    while (true) {
      AppendUnescaped(TakeBytes(std::min(rest_.find('<'), rest_.size())), text);
      if (Take("<![CDATA[")) {
        text += TakeUntil("]]>");
      } else if (!SkipRemark()) {
        return std::string(TrimSpace(text));
      }
    }
  }

  /// From just after the `<`. Returns its name.
  Text ReadElement(std::string& out, size_t depth) {
    if (depth > kMaxVariantDepth) Fail(fmt::format("more than {} levels of nesting", kMaxVariantDepth));
    const Text name = ReadName();
    ContainerBuilder element;
    element.Add("@");
    element.AddText(name);
    while (!rest_.empty() && IsNameByte(rest_[0])) ReadAttribute(element);

    ContainerBuilder parts;
    size_t count = 0;
    std::map<Text, std::vector<size_t>> places;
    if (!Take("/>")) {
      Expect(">", "missing end of tag");
      while (true) {
        if (const std::string text = ReadText(); !text.empty()) {
          WriteScalar(text, parts.item());
          parts.EndItem();
          ++count;
        }
        if (Take("</")) break;
        Expect("<", fmt::format("missing closing tag: </{}>", name));
        places[ReadElement(parts.item(), depth + 1)].push_back(count++);
        parts.EndItem();
      }
      if (const Text closed = ReadName(); closed != name)
        Fail(fmt::format("no opening tag for </{}>", closed));
      Expect(">", "missing end of tag");
    }
    element.Add("$");
    if (count == 0) WriteVariantString(VariantKind::kText, "", parts.item());
    AddOneOrAll(parts, count, element);
    for (const auto& [child, indexes] : places) {
      element.Add(child);
      for (const size_t index : indexes) {
        WriteVariantNumber(index, 0, parts.item());
        parts.EndItem();
      }
      AddOneOrAll(parts, indexes.size(), element);
    }
    element.FinishXmlElement(out);
    return name;
  }

  /// Moves the `count` items of `items` to `element`, as an array if there are several.
  static void AddOneOrAll(ContainerBuilder& items, size_t count, ContainerBuilder& element) {
    if (count > 1) {
      items.FinishArray(element.item());
    } else {
      element.item() += items.item();
      items.Clear();
    }
    element.EndItem();
  }

  Text rest_;
  bool converts_;
  JsonParser scalars_;
};

}  // namespace

std::optional<std::string> ParseXml(std::string_view text, bool converts, std::string& out) {
  XmlReader reader(text, converts);
  try {
    reader.ReadDocument(out);
    return std::nullopt;
  } catch (const Error& error) {
    return fmt::format("{}, pos {}", error.detail(), text.size() - reader.unread());
  }
}

Variant XmlChild(Variant element, std::string_view name, int64_t number) {
  if (!element.is_xml() || name.starts_with('@') || name == "$") return {};
  const auto one_of = [](Variant all, int64_t index) {
    if (all.is(VariantKind::kArray)) return all.Element(index);
    return index == 0 ? all : Variant();
  };
  const Variant place = one_of(element.Member(name), number);
  return place.empty() ? place : one_of(element.Member("$"), static_cast<int64_t>(place.integer()));
}

}  // namespace firn
