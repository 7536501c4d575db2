// Casts to and from VARIANT, OBJECT and ARRAY, and their comparison keys.

#include <fmt/format.h>

#include <cstring>
#include <map>

#include "base/error_codes.h"
#include "data/calendar.h"
#include "data/scalar_text.h"
#include "data/utf8.h"
#include "data/variant/json.h"
#include "data/variant/order.h"
#include "data/vector_builder.h"
#include "expr/evaluator.h"
#include "expr/functions/families.h"
#include "expr/semi_structured.h"

namespace firn {
namespace {

using Bytes = std::optional<std::string_view>;

constexpr size_t kMaxQuotedCharacters = 200;

Error CastFailure(Variant value, const Type& to) {
  std::string shown;
  JsonPrinter().PrintCompact(value, shown);
  shown.resize(CharacterOffset(shown, kMaxQuotedCharacters));
  std::string name = to.id == TypeId::kFloat ? "REAL" : to.id == TypeId::kNumber ? "FIXED" : to.ToString();
  return {errors::kVariantCast,
          fmt::format("Failed to cast variant value {} to {}", shown, name.substr(0, name.find('(')))};
}

VariantKind KindOf(const Type& type) {
  auto kind = VariantKind::kBoolean;
  while (TypeOfKind(kind).id != type.id) kind = static_cast<VariantKind>(std::to_underlying(kind) + 1);
  return kind;
}

class IntegerToVariant {
 public:
  IntegerToVariant(const Expr& call, const Settings& settings)
      : kind_(KindOf(call.args[0]->type)),
        scale_(call.args[0]->type.scale),
        zone_(kind_ == VariantKind::kTimestampLtz ? &SessionTimeZone(settings.parameters) : nullptr) {}

  void operator()(Int128 value, std::string& out) const {
    if (kind_ == VariantKind::kNumber) return WriteVariantNumber(value, scale_, out);
    if (zone_ != nullptr) value = PackTimestampTz(value, zone_->OffsetAt(value) / 60);
    WriteVariantInteger(kind_, value, out);
  }

 private:
  VariantKind kind_;
  int scale_;
  const TimeZone* zone_;
};

template <VariantKind kKind>
void StringToVariant(std::string_view bytes, std::string& out) {
  WriteVariantString(kKind, bytes, out);
}

struct VariantToArray {
  bool operator()(Variant value, std::string& out) {
    if (value.is_nullish()) return false;
    if (value.is(VariantKind::kArray)) {
      out = value;
    } else {
      array.Clear();
      array.Add(value);
      array.FinishArray(out);
    }
    return true;
  }

  ContainerBuilder array;
};

Bytes VariantToObject(Variant value) {
  if (value.is_nullish()) return std::nullopt;
  if (!value.is(VariantKind::kObject)) throw CastFailure(value, Type::Object());
  return value;
}

class VariantToText final : public Kernel {
 public:
  VariantToText(const Expr& /*call*/, const Settings& settings) : printer_(settings.parameters) {}

  Vector Run(std::span<const Vector> args, size_t rows) override {
    row_kernel::Output output(Physical::kString, args, rows);
    for (size_t row = 0; row < rows; ++row) {
      const Variant value(args[0].data<StringRef>()[row].view());
      if (value.is(VariantKind::kText)) {
        output.Set(row, value.string());
      } else if (value.is_nullish()) {
        output.SetNull(row);
      } else {
        printer_.PrintBare(value, output.EmptyText());
        output.SetText(row);
      }
    }
    return output.Finish();
  }

 private:
  JsonPrinter printer_;
};

/// Sorts the rows by the SQL type that each holds, and gives each type's values to its ordinary cast.
class VariantToScalar final : public Kernel {
 public:
  VariantToScalar(const Expr& call, const Settings& settings) : to_(call.type), settings_(settings) {}

  Vector Run(std::span<const Vector> args, size_t rows) override {
    const StringRef* values = args[0].data<StringRef>();
    for (auto& [key, source] : sources_) source.rows.clear();
    Source* last = nullptr;
    for (uint32_t row = 0; row < rows; ++row) {
      const Variant value(values[row].view());
      const std::pair key(value.kind(), value.scale());
      if (last == nullptr || last->key != key) last = &sources_.try_emplace(key, key).first->second;
      last->rows.push_back(row);
    }
    if (last->rows.size() == rows) return Convert(*last, values);

    std::vector<Vector> parts;
    const Buffer<uint32_t> places(rows);
    uint32_t next = 0;
    for (auto& [key, source] : sources_) {
      if (source.rows.empty()) continue;
      parts.push_back(Convert(source, values));
      for (const uint32_t row : source.rows) places[row] = next++;
    }
    return Concatenate(parts).Take({places.data(), rows});
  }

 private:
  struct Source {
    explicit Source(std::pair<VariantKind, int> key) : key(std::move(key)) {}

    std::pair<VariantKind, int> key;  // With the scale.
    std::vector<uint32_t> rows;
    std::optional<Evaluator> cast;
  };

  Vector Convert(Source& source, const StringRef* values) const {
    const auto [kind, scale] = source.key;
    if (kind >= VariantKind::kNull) return Vector::Constant({}, to_, source.rows.size());
    const auto value_at = [&](size_t i) { return Variant(values[source.rows[i]].view()); };
    Type from = kind == VariantKind::kNumber ? Type::Number(kMaxPrecision, scale) : TypeOfKind(kind);
    if (kind == VariantKind::kBoolean && to_.is_numeric()) from = Type::Number(1);
    if (!source.cast) {
      if (from.is_semi_structured() || !CanCast(from, to_, CastMode::kExplicit))
        throw CastFailure(value_at(0), to_);
      const Column input{0, from};
      ExprPtr cast = MakeColumn(input);
      // As in Snowflake, an epoch in a VARIANT is read on the session's clock, even for TIMESTAMP_NTZ.
      if (kind == VariantKind::kNumber && to_.is_timestamp())
        cast = BindCast(cast, Type::Timestamp(TypeId::kTimestampLtz), CastMode::kExplicit, settings_);
      cast = BindCast(cast, to_, CastMode::kExplicit, settings_);
      source.cast.emplace(std::span(&cast, 1), std::span(&input, 1), settings_);
    }
    const Batch held{{Unwrap(kind, source.rows, values)}, source.rows.size()};
    try {
      return source.cast->Evaluate(held)[0];
    } catch (const Error&) {
      for (size_t i = 0; i < held.rows; ++i) {
        if (Fails(*source.cast, held.Slice(i, 1))) throw CastFailure(value_at(i), to_);
      }
      throw;
    }
  }

  static bool Fails(Evaluator& cast, const Batch& row) {
    try {
      cast.Evaluate(row);
      return false;
    } catch (const Error&) {
      return true;
    }
  }

  static Vector Unwrap(VariantKind kind, Selection rows, const StringRef* values) {
    const Representation representation = TypeOfKind(kind).representation();
    VectorBuilder held(representation, rows.size());
    for (const uint32_t row : rows) {
      const Variant value(values[row].view());
      if (representation == Representation::kString) {
        held.AppendString(StringRef(value.string()).view());
      } else if (representation == Representation::kDouble) {
        held.AppendDouble(value.real());
      } else {
        held.AppendInteger(kind == VariantKind::kTimestampLtz ? TimestampTzInstant(value.integer())
                                                              : value.integer());
      }
    }
    return held.Finish();
  }

  Type to_;
  const Settings& settings_;
  std::map<std::pair<VariantKind, int>, Source> sources_;
};

/// Keys are longer than their values, and so are not held to the limit on text.
template <bool (*kWrite)(Variant, std::string&)>
class KeyKernel final : public Kernel {
 public:
  Vector Run(std::span<const Vector> args, size_t rows) override {
    VectorBuilder keys(Representation::kString, rows);
    for (size_t row = 0; row < rows; ++row) {
      key_.clear();
      kWrite(Variant(args[0].data<StringRef>()[row].view()), key_) ? keys.AppendString(key_)
                                                                   : keys.AppendNull();
    }
    return keys.Finish();
  }

 private:
  std::string key_;
};

bool WriteKey(Variant value, std::string& out) {
  AppendVariantKey(value, out);
  return true;
}

/// The key for a comparison with a number: JSON null is NULL, and text that spells a number is that number.
bool WriteNumericKey(Variant value, std::string& out) {
  if (value.is_nullish()) return false;
  std::string number;
  if (value.is(VariantKind::kText) && ParseDouble(value.string()) &&
      JsonParser().Parse(value.string(), number))
    value = Variant(number);
  return WriteKey(value, out);
}

/// (key, value). Gives the key, the value, and the length of the value.
class RankKernel final : public Kernel {
 public:
  Vector Run(std::span<const Vector> args, size_t rows) override {
    VectorBuilder results(Representation::kString, rows);
    std::string ranked;
    for (size_t row = 0; row < rows; ++row) {
      const std::string_view value = args[1].data<StringRef>()[row].view();
      const auto size = static_cast<uint32_t>(value.size());
      ranked.clear();
      AppendStringKey(args[0].data<StringRef>()[row].view(), ranked);
      results.AppendString(ranked.append(value).append(reinterpret_cast<const char*>(&size), sizeof size));
    }
    return results.Finish();
  }
};

Bytes ReadRanked(Binary ranked) {
  uint32_t size = 0;
  if (ranked.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, ranked.data() + ranked.size() - sizeof size, sizeof size);
  return ranked.substr(ranked.size() - sizeof size - size, size);
}

ExprPtr ToVariant(ExprPtr value) {
  const Type from = value->type;
  if (from.id == TypeId::kVariant) return value;
  std::string_view name = "integer_to_variant";
  if (from.is_semi_structured()) name = "retype";
  if (from.id == TypeId::kFloat) name = "float_to_variant";
  if (from.id == TypeId::kText) name = "text_to_variant";
  if (from.id == TypeId::kBinary) name = "binary_to_variant";
  return Invoke(name, {std::move(value)}, Type::Variant());
}

}  // namespace

bool CanCastSemiStructured(const Type& from, const Type& to, CastMode mode) {
  if (mode == CastMode::kTry) return false;
  if (from.id == TypeId::kVariant) return true;
  const bool is_explicit = mode == CastMode::kExplicit;
  if (to.id == TypeId::kVariant)
    return is_explicit || from.is_semi_structured() || from.is_numeric() || from.id == TypeId::kBoolean;
  return is_explicit && (to.id == TypeId::kArray || to.id == TypeId::kText);
}

ExprPtr CastSemiStructured(ExprPtr value, const Type& to) {
  switch (to.id) {
    case TypeId::kVariant:
      return ToVariant(std::move(value));
    case TypeId::kArray:
      return Invoke("variant_to_array", {ToVariant(std::move(value))}, to);
    case TypeId::kObject:
      return Invoke("variant_to_object", {std::move(value)}, to);
    case TypeId::kText:
      return Invoke("variant_to_text", {std::move(value)}, Type::Text());
    default:
      return Invoke("variant_to_scalar", {std::move(value)}, to);
  }
}

bool TakesAsVariant(Parameter parameter, const Type& type) {
  if (parameter == Parameter::kElement || type.id == TypeId::kNull || type.id == TypeId::kVariant)
    return true;
  if (parameter == Parameter::kArray) return type.id == TypeId::kArray;
  if (parameter == Parameter::kObject) return type.id == TypeId::kObject;
  return CanCastSemiStructured(type, Type::Variant(), CastMode::kImplicit);
}

ExprPtr VariantArgument(const FunctionCall& call, size_t index, Parameter parameter) {
  if (!TakesAsVariant(parameter, call.type(index))) throw call.Mismatch();
  ExprPtr value = call.arg(index);
  if (!value->type.is_semi_structured())
    value = BindCast(std::move(value), Type::Variant(), CastMode::kExplicit, call.settings());
  if (parameter == Parameter::kVariant) return value;
  if (parameter == Parameter::kArray || parameter == Parameter::kObject) {
    if (value->type.id != TypeId::kVariant) return value;
    return BindFunction(parameter == Parameter::kArray ? "AS_ARRAY" : "AS_OBJECT", {value}, call.settings());
  }
  const Type type = value->type;
  ExprPtr undefined = MakeConstant(Value::String(""), type);
  if (value->is_constant()) return value->value.is_null() ? undefined : value;
  return MakeCoalesce({std::move(value), std::move(undefined)}, type);
}

ExprPtr Ranked(const ExprPtr& value) {
  return Invoke("ranked", {ComparisonKey(value), value}, Type::Binary());
}
ExprPtr Unranked(ExprPtr ranked, const Type& type) { return Invoke("unranked", {std::move(ranked)}, type); }

void AddVariantCasts(FunctionRegistry& registry) {
  using enum Behavior;
  constexpr KernelInput kFlat = KernelInput::kFlatValues;
  registry.Implement<IntegerToVariant>("integer_to_variant", kTotal);
  registry.Implement<WriteVariantDouble>("float_to_variant", kTotal);
  registry.Implement<StringToVariant<VariantKind::kText>>("text_to_variant", kTotal);
  registry.Implement<StringToVariant<VariantKind::kBinary>>("binary_to_variant", kTotal);
  registry.Implement<VariantToArray>("variant_to_array", kTotal);
  registry.Implement<VariantToObject>("variant_to_object", kFallible);
  registry.ImplementKernel<VariantToText>("variant_to_text", kTotal, kFlat);
  registry.ImplementKernel<VariantToScalar>("variant_to_scalar", kFallible, kFlat);
  registry.ImplementKernel<KeyKernel<WriteKey>>("variant_key", kTotal, kFlat);
  registry.ImplementKernel<KeyKernel<WriteNumericKey>>("numeric_key", kTotal, kFlat);
  registry.ImplementKernel<RankKernel>("ranked", kTotal, kFlat);
  registry.Implement<ReadRanked>("unranked", kTotal);

  registry.AddRule("TO_VARIANT TO_ARRAY TO_OBJECT", {1, 1}, [](const FunctionCall& call) {
    Type to = Type::Variant();
    if (call.name() != "TO_VARIANT") to = call.name() == "TO_ARRAY" ? Type::Array() : Type::Object();
    return BindCast(call.arg(0), to, CastMode::kExplicit, call.settings());
  });
}

}  // namespace firn
