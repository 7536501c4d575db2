#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/int128.h"
#include "data/type.h"

/// The bytes of a VARIANT, OBJECT or ARRAY. docs/semi-structured.md describes the format.
namespace firn {

inline constexpr int kVariantFormat = 1;
inline constexpr size_t kMaxVariantBytes = size_t{16} << 20;
inline constexpr size_t kMaxVariantDepth = 1000;

/// Stored in files: never renumber. Values of different kinds sort in this order.
enum class VariantKind : uint8_t {
  kBoolean,
  kNumber,
  kDouble,
  kText,
  kBinary,
  kDate,
  kTime,
  kTimestampNtz,
  kTimestampLtz,  ///< Held as a TIMESTAMP_TZ, at the offset of the session that made it.
  kTimestampTz,
  kObject,
  kArray,
  kNull,       ///< JSON's.
  kUndefined,  ///< No bytes: SQL NULL within an array, or what a failed lookup gives.
};

/// The SQL type that holds every value of this kind; for a NUMBER, those of scale 0.
Type TypeOfKind(VariantKind kind);

/// A view of one encoded value. Its parts are views of the same bytes, and are whole values themselves.
class Variant : public std::string_view {
 public:
  Variant() = default;
  explicit Variant(std::string_view bytes) : std::string_view(bytes) {}

  /// Throws errors::kCorrupt for a value of another format.
  VariantKind kind() const {
    if (empty()) return VariantKind::kUndefined;
    if (Byte(0) >> 6 != kVariantFormat) RefuseFormat();
    return static_cast<VariantKind>(Byte(0) & 15);
  }
  bool is(VariantKind other) const { return kind() == other; }
  bool is_container() const { return is(VariantKind::kObject) || is(VariantKind::kArray); }
  /// An object that stands for an XML element; see data/variant/xml.h.
  bool is_xml() const { return is(VariantKind::kObject) && (Byte(2) & kXmlMark) != 0; }
  /// As TYPEOF gives it.
  std::string_view type_name() const;
  /// JSON null or undefined.
  bool is_nullish() const { return kind() >= VariantKind::kNull; }

  /// Require: a kind that is held as an integer. A NUMBER has no zeros at the end of its fraction.
  Int128 integer() const;
  int scale() const { return is(VariantKind::kNumber) ? Byte(1) : 0; }
  double real() const;
  /// Of text or BINARY.
  std::string_view string() const { return substr(1); }

  /// Elements or members; 0 for a scalar.
  size_t count() const;
  /// Levels of containers; 0 for a scalar.
  size_t depth() const { return is_container() ? Byte(1) | (size_t(Byte(2) & ~kXmlMark) << 8) : 0; }
  /// An element, or the value of a member in the order of keys. Requires: `index` < count().
  Variant child(size_t index) const {
    return Variant(Item(is(VariantKind::kObject) ? (2 * index) + 1 : index));
  }
  std::string_view key(size_t index) const { return Item(2 * index); }

  /// Undefined unless this is an array that has the element.
  Variant Element(int64_t index) const;
  /// Undefined unless this is an object that has the member.
  Variant Member(std::string_view name) const;

 private:
  friend class ContainerBuilder;
  static constexpr uint8_t kXmlMark = 0x80;

  [[noreturn]] static void RefuseFormat();
  uint8_t Byte(size_t offset) const { return static_cast<uint8_t>((*this)[offset]); }
  size_t Word(size_t index) const;
  std::string_view Item(size_t index) const;
};

// Each of these appends one value to `out`.
void WriteVariantNull(std::string& out);
void WriteVariantNumber(Int128 value, int scale, std::string& out);
void WriteVariantDouble(double value, std::string& out);
/// A boolean, date, time or timestamp.
void WriteVariantInteger(VariantKind kind, Int128 value, std::string& out);
/// Text or BINARY.
void WriteVariantString(VariantKind kind, std::string_view bytes, std::string& out);

/// Gathers an array's elements, or an object's members in any order. It may be used again after a Finish.
/// Throws past kMaxVariantBytes or kMaxVariantDepth.
class ContainerBuilder {
 public:
  /// Write one element here, and then call EndItem. A member is two items: the bytes of its key, and its
  /// value.
  std::string& item() { return data_; }
  void EndItem();

  void Add(std::string_view element);
  void AddText(std::string_view text);
  void Add(std::string_view key, Variant value);
  /// The elements of `array` from `first` up to `last`.
  void AddElements(Variant array, size_t first = 0, size_t last = SIZE_MAX);

  void FinishArray(std::string& out);
  /// Throws if a key repeats, unless `last_wins`.
  void FinishObject(std::string& out, bool last_wins = false);
  void FinishXmlElement(std::string& out);
  void Clear();

 private:
  std::string_view Item(size_t index) const;
  void SortMembers(bool last_wins);
  void Finish(VariantKind kind, std::string& out);

  std::string data_;
  std::vector<uint32_t> ends_;
};

}  // namespace firn
