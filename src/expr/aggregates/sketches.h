#pragma once

#include <string>
#include <string_view>

#include "base/error_codes.h"
#include "data/decimal.h"
#include "data/variant/variant.h"

/// The aggregates whose states SQL can store and combine, and the scalar functions of those states.
namespace firn {

struct AggregateRegistry;
class FunctionRegistry;

// Each pair is in one file.
void AddBitmaps(AggregateRegistry& registry);
void AddBitmapFunctions(FunctionRegistry& registry);
void AddCardinalities(AggregateRegistry& registry);
void AddCardinalityFunctions(FunctionRegistry& registry);
void AddDigests(AggregateRegistry& registry);
void AddDigestFunctions(FunctionRegistry& registry);
void AddFrequentValues(AggregateRegistry& registry);
void AddFrequentValueFunctions(FunctionRegistry& registry);
void AddSimilarities(AggregateRegistry& registry);

inline void AddSketchFunctions(FunctionRegistry& registry) {
  AddBitmapFunctions(registry);
  AddCardinalityFunctions(registry);
  AddDigestFunctions(registry);
  AddFrequentValueFunctions(registry);
}

namespace sketches {

/// States come from users too, so readers check all that they rely on.
inline void Require(bool is_valid, std::string_view type) {
  if (!is_valid) throw Error(errors::kInvalidArgument, "Invalid " + std::string(type) + " state");
}

/// The array of a state `{"state": [...], "type": type}`.
inline Variant ItemsOf(Variant state, std::string_view type) {
  const Variant name = state.Member("type");
  const Variant items = state.Member("state");
  Require(name.is(VariantKind::kText) && name.string() == type && items.is(VariantKind::kArray), type);
  return items;
}

inline Int128 WholeNumber(Variant number, Int128 least, Int128 most, std::string_view type) {
  Require(number.is(VariantKind::kNumber) && number.scale() == 0 && number.integer() >= least &&
              number.integer() <= most,
          type);
  return number.integer();
}

inline void AddNumber(ContainerBuilder& container, Int128 number) {
  WriteVariantNumber(number, 0, container.item());
  container.EndItem();
}

inline void AddArray(ContainerBuilder& container, ContainerBuilder& elements) {
  elements.FinishArray(container.item());
  container.EndItem();
}

/// The inverse of ItemsOf, with one more member.
inline std::string MakeState(ContainerBuilder& items, std::string_view type, std::string_view key,
                             Int128 number) {
  ContainerBuilder state;
  state.Add("state");
  AddArray(state, items);
  state.Add("type");
  state.AddText(type);
  state.Add(key);
  AddNumber(state, number);
  std::string bytes;
  state.FinishObject(bytes);
  return bytes;
}

}  // namespace sketches
}  // namespace firn
