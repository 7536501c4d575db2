// Counting distinct integers exactly, by bitmaps of 32,768 positions.

#include <algorithm>
#include <bit>

#include "expr/aggregates/per_group.h"
#include "expr/aggregates/registry.h"
#include "expr/aggregates/sketches.h"
#include "expr/function_registry.h"

namespace firn {
namespace {

constexpr int kPositions = 32'768;
constexpr size_t kFullBytes = kPositions / 8;
constexpr size_t kListBytes = 10;
constexpr size_t kMostListed = 4;

/// A bitmap is one bit for each position. Or, for up to four, it is ten bytes: a big-endian count of 16 bits,
/// and the positions in little-endian.
template <class Visit>
void ForEachPosition(std::string_view bitmap, Visit visit) {
  const auto byte = [&](size_t index) -> unsigned { return static_cast<uint8_t>(bitmap[index]); };
  if (bitmap.size() == kFullBytes) {
    for (size_t i = 0; i < kFullBytes; ++i) {
      for (unsigned bits = byte(i); bits != 0; bits &= bits - 1) visit((8 * i) + std::countr_zero(bits));
    }
    return;
  }
  sketches::Require(bitmap.size() == kListBytes && byte(0) == 0 && byte(1) <= kMostListed, "bitmap");
  for (size_t i = 1; i <= byte(1); ++i) visit(byte(2 * i) | (byte((2 * i) + 1) << 8));
}

/// Takes positions, or bitmaps.
struct Marking {
  using State = std::string;  // Empty before the first position.
  static constexpr unsigned kRequired = 1;

  static void Mark(State& bitmap, Int128 wide) {
    if (wide < 0 || wide >= kPositions)
      throw Error(errors::kInvalidArgument, "A position in a bitmap must be from 0 to 32767");
    const auto position = static_cast<size_t>(wide);
    if (bitmap.size() == kFullBytes) {
      bitmap[position / 8] = static_cast<char>(bitmap[position / 8] | (1 << (position % 8)));
      return;
    }
    std::vector<size_t> listed = {position};
    if (!bitmap.empty()) ForEachPosition(bitmap, [&](size_t other) { listed.push_back(other); });
    if (std::ranges::count(listed, position) > 1) return;
    if (listed.size() > kMostListed) {
      bitmap.assign(kFullBytes, 0);
      for (const size_t each : listed) Mark(bitmap, each);
      return;
    }
    std::ranges::sort(listed);
    bitmap = {0, static_cast<char>(listed.size())};
    for (const size_t each : listed) bitmap += {static_cast<char>(each), static_cast<char>(each >> 8)};
    bitmap.resize(kListBytes);
  }

  static size_t Add(State& state, std::span<const Vector> args, size_t row) {
    const size_t before = state.size();
    if (args[0].physical() == Physical::kString) {
      ForEachPosition(args[0].StringAt(row).view(), [&](size_t position) { Mark(state, position); });
    } else {
      Mark(state, args[0].data<Int128>()[row]);
    }
    return state.size() - before;
  }
  static size_t Merge(State& state, const State& other) {
    const size_t before = state.size();
    if (!other.empty()) ForEachPosition(other, [&](size_t position) { Mark(state, position); });
    return state.size() - before;
  }
  static Value Finish(const State& state) {
    return Value::String(state.empty() ? std::string(kListBytes, 0) : state);
  }
};

std::unique_ptr<Accumulator> MakeMarking(const AggregateCall& call, const Settings&) {
  return MakePerGroup(call, Marking());
}

ExprPtr BindBitmap(const AggregateBinding& binding) {
  const FunctionCall call(binding.request.name, binding.request.args, binding.settings);
  return binding.Accumulate("BITMAP_OR_AGG",
                            {call.name() == "BITMAP_OR_AGG" ? call.As(0, Type::Binary()) : call.Integer(0)},
                            Type::Binary());
}

Int128 BucketNumber(Int128 value) { return value > 0 ? ((value - 1) / kPositions) + 1 : value / kPositions; }
int32_t BitPosition(Int128 value) {
  return static_cast<int32_t>((value > 0 ? value - 1 : -value) % kPositions);
}

int64_t CountPositions(Binary bitmap) {
  int64_t count = 0;
  ForEachPosition(bitmap, [&](size_t) { ++count; });
  return count;
}

}  // namespace

void AddBitmaps(AggregateRegistry& registry) {
  for (const char* name : {"BITMAP_CONSTRUCT_AGG", "BITMAP_OR_AGG"}) registry.functions[name] = {BindBitmap};
  registry.accumulators["BITMAP_OR_AGG"] = {MakeMarking, "BITMAP_OR_AGG"};
}

void AddBitmapFunctions(FunctionRegistry& registry) {
  registry.AddScalar<BucketNumber>("BITMAP_BUCKET_NUMBER", Behavior::kMonotonic);
  registry.AddScalar<BitPosition>("BITMAP_BIT_POSITION", Behavior::kTotal);
  registry.AddScalar<CountPositions>("BITMAP_COUNT", Behavior::kFallible);
}

}  // namespace firn
