#include <fmt/format.h>

#include "data/variant/xml.h"

namespace firn {
namespace {

class XmlWriter {
 public:
  XmlWriter(bool indents, JsonPrinter& scalars, std::string& out)
      : indents_(indents), scalars_(scalars), out_(out) {}

  void WriteElement(Variant element, size_t depth) {
    const std::string_view name = element.Member("@").string();
    out_.append("<").append(name);
    for (size_t i = 0; i < element.count(); ++i) {
      const std::string_view key = element.key(i);
      if (key.size() < 2 || key[0] != '@') continue;
      out_.append(" ").append(key.substr(1)).append("=\"");
      WriteScalar(element.child(i), /*is_quoted=*/true);
      out_ += '"';
    }
    out_ += '>';
    const Variant content = element.Member("$");
    if (content.is_container()) {
      const bool has_several = content.is(VariantKind::kArray);
      for (size_t i = 0; i < (has_several ? content.count() : 1); ++i) {
        const Variant part = has_several ? content.child(i) : content;
        StartLine(depth + 1);
        part.is_xml() ? WriteElement(part, depth + 1) : WriteScalar(part);
      }
      StartLine(depth);
    } else {
      WriteScalar(content);
    }
    out_.append("</").append(name).append(">");
  }

  /// A value that was never XML, as an element that names its type.
  void WriteTyped(std::string_view name, Variant value) {
    if (value.is_xml()) return WriteElement(value, 0);
    out_ += fmt::format("<{} type=\"{}\">", name, value.type_name());
    for (size_t i = 0; i < value.count(); ++i)
      WriteTyped(value.is(VariantKind::kObject) ? value.key(i) : "e", value.child(i));
    if (!value.is_container() && !value.is_nullish()) WriteScalar(value);
    out_.append("</").append(name).append(">");
  }

 private:
  void StartLine(size_t depth) {
    if (indents_) out_.append("\n").append(2 * depth, ' ');
  }

  void WriteScalar(Variant value, bool is_quoted = false) {
    text_.clear();
    scalars_.PrintBare(value, text_);
    for (const char c : text_) {
      if (c == '<') {
        out_ += "&lt;";
      } else if (c == '>') {
        out_ += "&gt;";
      } else if (c == '&') {
        out_ += "&amp;";
      } else if (c == '"' && is_quoted) {
        out_ += "&quot;";
      } else {
        out_ += c;
      }
    }
  }

  bool indents_;
  JsonPrinter& scalars_;
  std::string& out_;
  std::string text_;
};

}  // namespace

void PrintXml(Variant value, bool indents, JsonPrinter& scalars, std::string& out) {
  XmlWriter(indents, scalars, out).WriteTyped("SnowflakeData", value);
}

}  // namespace firn
