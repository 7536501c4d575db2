#include <algorithm>
#include <optional>

#include "data/kernels/integers.h"
#include "data/vector.h"

namespace firn {
namespace {

template <class T>
Buffer<T> JoinElements(std::span<const Vector> parts, size_t rows) {
  Buffer<T> joined(rows);
  T* out = joined.data();
  for (const Vector& part : parts) {
    if (part.size() == 0) continue;
    const Vector flat = part.Flatten();
    if (flat.physical() == kPhysicalOf<T>) {
      std::copy_n(flat.data<T>(), flat.size(), out);
    } else {
      FIRN_CHECK(IsInteger(flat.physical()) && IsInteger(kPhysicalOf<T>));
      kernels::ConvertWidth(flat.data<void>(), flat.physical(), flat.size(), out, kPhysicalOf<T>);
    }
    out += part.size();
  }
  return joined;
}

Vector JoinValues(std::span<const Vector> parts, size_t rows) {
  const auto filled = std::ranges::find_if(parts, [](const Vector& part) { return part.size() > 0; });
  const Vector& first = filled == parts.end() ? parts.front() : *filled;
  if (first.physical() == Physical::kDouble) return Vector::Doubles(JoinElements<double>(parts, rows));
  if (first.physical() == Physical::kString) {
    auto heap = std::make_shared<StringHeap>();
    for (const Vector& part : parts) heap->Retain(part.heap());
    return Vector::Strings(JoinElements<StringRef>(parts, rows), std::move(heap));
  }
  Bounds bounds = first.bounds();
  for (const Vector& part : parts) {
    if (part.size() == 0) continue;
    bounds = {std::min(bounds.min, part.bounds().min), std::max(bounds.max, part.bounds().max)};
  }
  return DispatchInteger(NarrowestFor(bounds),
                         [&]<class T>() { return Vector::Integers(JoinElements<T>(parts, rows), bounds); });
}

Buffer<uint8_t> JoinValidity(std::span<const Vector> parts, size_t rows) {
  Buffer<uint8_t> joined(rows);
  uint8_t* out = joined.data();
  for (const Vector& part : parts) {
    if (part.may_have_nulls() && !part.is_constant()) {
      out = std::copy_n(part.validity(), part.size(), out);
    } else {
      out = std::fill_n(out, part.size(), part.IsNull(0) ? 0 : 1);
    }
  }
  return joined;
}

}  // namespace

Vector Concatenate(std::span<const Vector> parts) {
  size_t rows = 0;
  for (const Vector& part : parts) rows += part.size();
  Vector joined = JoinValues(parts, rows);
  if (std::ranges::none_of(parts, &Vector::may_have_nulls)) return joined;
  return std::move(joined).WithValidity(JoinValidity(parts, rows));
}

Batch Concatenate(std::span<const Batch> parts) {
  Batch joined;
  for (const Batch& part : parts) joined.rows += part.rows;
  std::vector<Vector> pieces(parts.size());
  for (size_t column = 0; column < parts.front().columns.size(); ++column) {
    for (size_t part = 0; part < parts.size(); ++part) pieces[part] = parts[part].columns[column];
    joined.columns.push_back(Concatenate(pieces));
  }
  return joined;
}

}  // namespace firn
