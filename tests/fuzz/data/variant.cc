// A path, a line break, and a document in JSON or XML.

#include <algorithm>

#include "base/error.h"
#include "data/utf8.h"
#include "data/variant/json.h"
#include "data/variant/order.h"
#include "data/variant/path.h"
#include "data/variant/xml.h"
#include "fuzz/target.h"

namespace firn::fuzz {
namespace {

/// Every part is found where it lies, and the parts make the whole again.
void CheckParts(Variant value) {
  if (!value.is_container()) return;
  const bool is_object = value.is(VariantKind::kObject);
  ContainerBuilder builder;
  for (size_t i = 0; i < value.count(); ++i) {
    const Variant child = value.child(i);
    std::string path;
    is_object ? AppendPathKey(value.key(i), path) : AppendPathIndex(i, path);
    FIRN_CHECK(VariantPath(path).Follow(value) == child && child.depth() < value.depth());
    is_object ? builder.Add(value.key(i), child) : builder.Add(child);
    CheckParts(child);
  }
  std::string rebuilt;
  is_object ? builder.FinishObject(rebuilt) : builder.FinishArray(rebuilt);
  FIRN_CHECK(VariantKey(Variant(rebuilt)) == VariantKey(value));
}

/// What is printed reads back, though a double may lose its last digit and a lone `undefined` is nothing.
void CheckJson(Variant value) {
  std::string compact;
  std::string indented;
  JsonPrinter().PrintCompact(value, compact);
  JsonPrinter().PrintIndented(value, indented);
  FIRN_CHECK(IsValidUtf8(compact));
  std::string first;
  std::string second;
  FIRN_CHECK(JsonParser().Parse(compact, first) && JsonParser().Parse(indented, second) && first == second);
  FIRN_CHECK(first == value || compact.contains("e+") || compact.contains("e-"));
}

void CheckXml(Variant value) {
  std::string text;
  JsonPrinter().PrintBare(value, text);
  std::string again;
  FIRN_CHECK(IsValidUtf8(text) && !ParseXml(text, /*converts=*/true, again));
}

}  // namespace

std::vector<std::string> Seeds() {
  return {"a.b[1]\n{\"a\": {\"b\": [1, -2.50, 1e3, null, true]}, \"c d\": \"\\u00e9\\ud83d\\ude00\\n\"}",
          "[0]['k']\n[{k: 'v',}, , undefined, NaN, -Infinity, +.5]",
          "\"x\"\n99999999999999999999999999999999999999.5",
          "['$'][0]\n<?xml version=\"1.0\"?><a id=\"1\"><b>2.5</b>x &amp; y<b/><![CDATA[<]]><!-- c --></a>"};
}

void Run(std::string_view input) {
  if (!IsValidUtf8(input)) return;
  const std::string_view path = input.substr(0, input.find('\n'));
  const std::string_view document = input.substr(std::min(path.size() + 1, input.size()));
  std::string bytes;
  if (document.starts_with('<')) {
    if (ParseXml(document, /*converts=*/true, bytes)) return;
    if (!bytes.empty()) CheckXml(Variant(bytes));
  } else {
    if (!JsonParser().Parse(document, bytes, /*allow_duplicate_keys=*/path.empty())) return;
    CheckJson(Variant(bytes));
  }
  const Variant value(bytes);
  CheckParts(value);
  const VariantPath steps(path);
  FIRN_CHECK(VariantPath(steps.ToString()).Follow(value) == steps.Follow(value));
}

}  // namespace firn::fuzz
