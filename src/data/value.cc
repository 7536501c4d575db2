#include "data/value.h"

#include "base/serial.h"
#include "data/hash.h"

namespace firn {

int Value::Compare(const Value& other) const {
  if (is_null() || other.is_null()) return static_cast<int>(is_null()) - static_cast<int>(other.is_null());
  if (is_double()) return CompareDoubles(real_, other.real_);
  if (is_string()) return string_.compare(other.string_);
  return static_cast<int>(integer_ > other.integer_) - static_cast<int>(integer_ < other.integer_);
}

uint64_t Value::Hash() const {
  if (is_string()) return HashBytes(string_);
  if (is_double()) return HashWord(CanonicalBits(real_));
  return is_null() ? kNullHash : HashInteger(integer_);
}

void Save(Writer& writer, const Value& value) {
  writer(value.kind_);
  if (value.is_integer()) writer(value.integer_);
  if (value.is_double()) writer(value.real_);
  if (value.is_string()) writer(value.string_);
}

void Load(Reader& reader, Value& value) {
  value = {};
  reader(value.kind_);
  if (value.is_integer()) reader(value.integer_);
  if (value.is_double()) reader(value.real_);
  if (value.is_string()) reader(value.string_);
}

}  // namespace firn
