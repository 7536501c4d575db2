#include "data/variant/xml.h"

#include "expr/functions/families.h"
#include "expr/semi_structured.h"

namespace firn {
namespace {

constexpr ErrorKind kBadXml{100100, "22P02"};

bool Parse(std::string_view text, bool keeps_text, std::string& out) {
  if (const auto problem = ParseXml(text, !keeps_text, out))
    throw Error(kBadXml, "Error parsing XML: " + *problem);
  return !out.empty();
}

bool Check(std::string_view text, bool keeps_text, std::string& out) {
  const std::optional<std::string> problem = ParseXml(text, !keeps_text, out);
  if (problem) out = *problem;
  return problem.has_value();
}

std::optional<std::string_view> Child(VariantArg element, std::string_view name, int64_t number) {
  return Defined(XmlChild(element, name, number));
}

struct ToXml {
  ToXml(const Expr& /*call*/, const Settings& settings) : scalars(settings.parameters) {}

  void operator()(VariantArg value, std::string& out) { PrintXml(value, /*indents=*/false, scalars, out); }

  JsonPrinter scalars;
};

}  // namespace

void AddXml(FunctionRegistry& registry) {
  using enum Behavior;
  const Value no = Value::Boolean(false);
  registry.AddScalar<Parse>("PARSE_XML", kFallible).Defaults({no}).Returns(Type::Object());
  registry.AddScalar<Check>("CHECK_XML", kTotal).Defaults({no});
  registry.AddScalar<Child>("XMLGET", kTotal).Defaults({Value::Integer(0)}).Returns(Type::Object());
  registry.AddScalar<ToXml>("TO_XML", kTotal);
}

}  // namespace firn
