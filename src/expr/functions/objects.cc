#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "expr/functions/families.h"
#include "expr/semi_structured.h"

namespace firn {
namespace {

using Text = std::string_view;
using Call = const FunctionCall&;

/// A key or a value that is NULL leaves its member out. With `keeps_null`, such a value is JSON null.
void AddMember(ContainerBuilder& object, Variant key, Variant value, bool keeps_null) {
  if (key.is_nullish() || (value.empty() && !keeps_null)) return;
  if (!key.is(VariantKind::kText))
    throw Error(errors::kInvalidArgument, "The key of an object must be a string");
  object.Add(key.string());
  if (value.empty()) WriteVariantNull(object.item());
  object.Add(value);
}

/// Takes an array of keys and values in turn.
struct Construct {
  void operator()(Variant items, bool keeps_null, std::string& out) {
    object.Clear();
    for (size_t i = 0; i < items.count(); i += 2)
      AddMember(object, items.child(i), items.child(i + 1), keeps_null);
    object.FinishObject(out);
  }

  ContainerBuilder object;
};

bool CanBeKey(const Type& type) {
  return type.id == TypeId::kText || type.id == TypeId::kVariant || type.id == TypeId::kNull;
}

ExprPtr BindConstruct(Call call) {
  if (call.size() % 2 != 0) {
    throw Error(errors::kTooFewArguments, std::string(call.name()) + " takes an even number of arguments");
  }
  for (size_t i = 0; i < call.size(); i += 2) {
    if (!CanBeKey(call.type(i))) throw call.Mismatch();
  }
  return Invoke("object_construct",
                {BindFunction("ARRAY_CONSTRUCT", call.args(), call.settings()),
                 MakeBoolean(call.name().ends_with("KEEP_NULL"))},
                Type::Object());
}

void FromArrays(ArrayArg keys, ArrayArg values, std::string& out) {
  if (keys.count() != values.count()) {
    throw Error(errors::kInvalidArgument,
                "Key array and value array had unequal lengths in ARRAYS_TO_OBJECT");
  }
  ContainerBuilder object;
  for (size_t i = 0; i < keys.count(); ++i) AddMember(object, keys.child(i), values.child(i), true);
  object.FinishObject(out);
}

void Insert(ObjectArg object, ElementArg key, ElementArg value, bool replaces, std::string& out) {
  ContainerBuilder result;
  for (size_t i = 0; i < object.count(); ++i) {
    const bool is_replaced = replaces && key.is(VariantKind::kText) && key.string() == object.key(i);
    if (!is_replaced) result.Add(object.key(i), object.child(i));
  }
  AddMember(result, key, value, false);
  result.FinishObject(out);
}

/// Keeps the members whose keys are listed, or the others.
void Select(Variant object, Variant keys, bool keeps_listed, std::string& out) {
  std::vector<Text> listed;
  for (size_t i = 0; i < keys.count(); ++i) {
    if (keys.child(i).is(VariantKind::kText)) listed.push_back(keys.child(i).string());
  }
  std::ranges::sort(listed);
  ContainerBuilder result;
  for (size_t i = 0; i < object.count(); ++i) {
    if (std::ranges::binary_search(listed, object.key(i)) == keeps_listed)
      result.Add(object.key(i), object.child(i));
  }
  result.FinishObject(out);
}

ExprPtr BindSelect(Call call) {
  ExprPtr keys;
  if (call.size() == 2 && call.type(1).id == TypeId::kVariant) {
    keys = call.As(1, Type::Array());
  } else if (call.size() == 2 && call.type(1).id == TypeId::kArray) {
    keys = call.arg(1);
  } else {
    std::vector<ExprPtr> names;
    for (size_t i = 1; i < call.size(); ++i) names.push_back(call.Text(i));
    keys = BindFunction("ARRAY_CONSTRUCT", std::move(names), call.settings());
  }
  return Invoke(
      "object_select",
      {VariantArgument(call, 0, Parameter::kObject), keys, MakeBoolean(call.name() == "OBJECT_PICK")},
      Type::Object());
}

void Keys(ObjectArg object, std::string& out) {
  ContainerBuilder keys;
  for (size_t i = 0; i < object.count(); ++i) keys.AddText(object.key(i));
  keys.FinishArray(out);
}

/// `columns` are rows of INFER_SCHEMA.
void DescribeColumns(ArrayArg columns, Text purpose, std::string& out) {
  const std::string kind = AsciiLower(purpose);
  if (kind != "table" && kind != "view" && kind != "external_table")
    throw Error(errors::kInvalidArgument,
                "GENERATE_COLUMN_DESCRIPTION describes a 'table', a 'view' or an 'external_table'");
  for (size_t i = 0; i < columns.count(); ++i) {
    const auto member = [&](const std::string& key) {
      const Variant value = columns.child(i).Member(key);
      if (!value.is(VariantKind::kText))
        throw Error(errors::kInvalidArgument, "A column's description lacks " + key);
      return std::string(value.string());
    };
    std::string name = "\"";
    for (const char c : member("COLUMN_NAME")) name.append(c == '"' ? 2 : 1, c);
    name += '"';
    if (i > 0) out += ",\n";
    out += kind == "view" ? member("EXPRESSION") + " AS " + name : name + ' ' + member("TYPE");
    if (kind == "external_table") out += " AS (" + member("EXPRESSION") + ')';
  }
}

}  // namespace

void AddObjects(FunctionRegistry& registry) {
  using enum Behavior;
  registry.Implement<Construct>("object_construct", kFallible);
  registry.AddRule("OBJECT_CONSTRUCT OBJECT_CONSTRUCT_KEEP_NULL", {}, BindConstruct);
  registry.AddScalar<FromArrays>("ARRAYS_TO_OBJECT", kFallible).Returns(Type::Object());
  registry.AddScalar<Insert>("OBJECT_INSERT", kFallible)
      .Defaults({Value::Boolean(false)})
      .Returns(Type::Object());
  registry.Implement<Select>("object_select", kTotal);
  registry.AddRule("OBJECT_DELETE OBJECT_PICK", {2}, BindSelect);
  registry.AddScalar<Keys>("OBJECT_KEYS", kTotal).Returns(Type::Array());
  registry.AddScalar<DescribeColumns>("GENERATE_COLUMN_DESCRIPTION", kFallible);
}

}  // namespace firn
