#include "expr/row_kernel.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error_codes.h"
#include "data/utf8.h"

namespace firn {

void CheckTextLength(Int128 characters) {
  if (characters <= kMaxTextLength) return;
  throw Error(
      errors::kTextTooLong,
      fmt::format("String is too long and would be truncated: the limit is {} characters", kMaxTextLength));
}

namespace row_kernel {

Integers::Integers(const Vector& values) : mask_(values.is_constant() ? 0 : SIZE_MAX) {
  if (values.is_constant()) {
    constant_ = values.IntegerAt(0);
    wide_ = &constant_;
  } else if (values.physical() == Physical::kInt128) {
    wide_ = values.data<Int128>();
  } else {
    widened_ = values.ToWidth(Physical::kInt64);
    narrow_ = widened_.data<int64_t>();
  }
}

struct Output::Storage {
  Physical physical;
  size_t rows;
  std::tuple<Buffer<int8_t>, Buffer<int16_t>, Buffer<int32_t>, Buffer<int64_t>, Buffer<Int128>,
             Buffer<double>, Buffer<StringRef>>
      buffers;
  Buffer<uint8_t> validity;
  std::shared_ptr<StringHeap> heap;
};

Output::Output(Physical physical, std::span<const Vector> args, size_t rows)
    : storage_(std::make_unique<Storage>(physical, rows)) {
  Dispatch(physical,
           [&]<class T>() { data_ = (std::get<Buffer<T>>(storage_->buffers) = Buffer<T>(rows)).data(); });
  if (physical != Physical::kString) return;
  storage_->heap = std::make_shared<StringHeap>();
  for (const Vector& arg : args) storage_->heap->Retain(arg.heap());
}

Output::~Output() = default;

void Output::SetNull(size_t row) {
  Buffer<uint8_t>& validity = storage_->validity;
  if (validity.data() == nullptr) {
    validity = Buffer<uint8_t>(storage_->rows);
    std::ranges::fill(validity, 1);
  }
  validity[row] = 0;
  Dispatch(storage_->physical, [&]<class T>() { At<T>(row) = T(); });
}

void Output::SetText(size_t row) {
  if (text_.size() > kMaxTextLength) CheckTextLength(CountCharacters(text_));
  At<StringRef>(row) = storage_->heap->Add(text_);
}

Vector Output::Finish() {
  Vector result = Dispatch(storage_->physical, [&]<class T>() {
    Buffer<T> values = std::move(std::get<Buffer<T>>(storage_->buffers));
    if constexpr (std::is_same_v<T, StringRef>) {
      return Vector::Strings(std::move(values), std::move(storage_->heap));
    } else if constexpr (std::is_same_v<T, double>) {
      return Vector::Doubles(std::move(values));
    } else if constexpr (std::is_same_v<T, int8_t>) {
      return Vector::Booleans(std::move(values));
    } else {
      return Vector::Integers(std::move(values));
    }
  });
  if (result.physical() == Physical::kInt128) result = result.ToWidth(NarrowestFor(result.bounds()));
  if (storage_->validity.data() == nullptr) return result;
  return std::move(result).WithValidity(std::move(storage_->validity));
}

}  // namespace row_kernel
}  // namespace firn
