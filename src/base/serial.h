#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/fields.h"
#include "base/int128.h"

/// Firn's binary encoding of plain data: integers, enums, doubles, strings, pairs, optionals, standard
/// containers, and structs with FIRN_FIELDS. Any other type T needs `Save(Writer&, const T&)` and
/// `Load(Reader&, T&)` in namespace firn.
namespace firn {

class Writer {
 public:
  template <class... T>
  void operator()(const T&... values) {
    (Write(values), ...);
  }

  std::string Take() { return std::move(bytes_); }

 private:
  template <class T>
  void Write(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      Write(std::to_underlying(value));
    } else if constexpr (std::is_integral_v<T>) {
      WriteInteger(value);
    } else if constexpr (std::is_same_v<T, double>) {
      WriteInteger(std::bit_cast<int64_t>(value));
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      WriteString(value);
    } else if constexpr (requires { value.VisitFields(*this); }) {
      const size_t start = BeginRecord();
      value.VisitFields(*this);
      EndRecord(start);
    } else if constexpr (requires { typename T::first_type; }) {
      (*this)(value.first, value.second);
    } else if constexpr (requires { value.has_value(); }) {
      Write(value.has_value());
      if (value) Write(*value);
    } else if constexpr (requires { value.begin(); }) {
      Write(value.size());
      for (const auto& item : value) Write(item);
    } else {
      Save(*this, value);
    }
  }

  void WriteInteger(Int128 value);
  void WriteString(std::string_view text);
  size_t BeginRecord();
  void EndRecord(size_t start);

  std::string bytes_;
};

/// Throws errors::kCorrupt on bytes that end early.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class... T>
  void operator()(T&... values) {
    (Read(values), ...);
  }

 private:
  struct RecordReader {
    Reader& reader;
    template <class... T>
    void operator()(T&... values) {
      ((reader.rest_.empty() ? void() : reader.Read(values)), ...);
    }
  };

  template <class T>
  void Read(T& value) {
    if constexpr (std::is_enum_v<T> || std::is_integral_v<T>) {
      value = static_cast<T>(ReadInteger());
    } else if constexpr (std::is_same_v<T, double>) {
      value = std::bit_cast<double>(static_cast<int64_t>(ReadInteger()));
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
      value = ReadBytes(ReadCount());
    } else if constexpr (requires(RecordReader fields) { value.VisitFields(fields); }) {
      Reader record(ReadRecord());
      RecordReader fields{record};
      value.VisitFields(fields);
    } else if constexpr (requires { typename T::first_type; }) {
      (*this)(value.first, value.second);
    } else if constexpr (requires { value.has_value(); }) {
      value.reset();
      if (ReadInteger() != 0) Read(value.emplace());
    } else if constexpr (requires { typename T::mapped_type; }) {
      ReadItems<std::pair<typename T::key_type, typename T::mapped_type>>(value);
    } else if constexpr (requires { value.begin(); }) {
      ReadItems<typename T::value_type>(value);
    } else {
      Load(*this, value);
    }
  }

  template <class Item, class Container>
  void ReadItems(Container& items) {
    items.clear();
    for (size_t left = ReadCount(); left > 0; --left) {
      Item item{};
      Read(item);
      items.insert(items.end(), std::move(item));
    }
  }

  Int128 ReadInteger();
  size_t ReadCount();
  std::string_view ReadBytes(size_t count);
  std::string_view ReadRecord();

  std::string_view rest_;
};

template <class T>
std::string Serialize(const T& value) {
  Writer writer;
  writer(value);
  return writer.Take();
}

template <class T>
T Deserialize(std::string_view bytes) {
  T value{};
  Reader reader(bytes);
  reader(value);
  return value;
}

}  // namespace firn
