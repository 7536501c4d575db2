#include "data/variant/order.h"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "data/calendar.h"
#include "data/decimal.h"

namespace firn {
namespace {

enum class Magnitude : uint8_t { kMinusInfinity, kNegative, kZero, kPositive, kInfinity, kNan };

constexpr char kEnd = 0;
constexpr char kMember = 1;
constexpr int kExponentBias = 1024;

void Append(Magnitude magnitude, std::string& out) { out += static_cast<char>(magnitude); }

/// For d.ddd times 10^exponent. `digits` does not start with 0, and any point in it is skipped.
void AppendScientific(bool negative, std::string_view digits, int exponent, std::string& out) {
  Append(negative ? Magnitude::kNegative : Magnitude::kPositive, out);
  const size_t start = out.size();
  out += static_cast<char>((exponent + kExponentBias) >> 8);
  out += static_cast<char>(exponent + kExponentBias);
  for (const char digit : digits.substr(0, digits.find_last_not_of("0.") + 1)) {
    if (digit != '.') out += digit;
  }
  out += kEnd;
  if (negative) InvertKey(out, start);
}

void AppendDecimalKey(Int128 value, int scale, std::string& out) {
  if (value == 0) return Append(Magnitude::kZero, out);
  char text[kMaxDecimalChars];
  const std::string_view digits(text, WriteDecimal(value < 0 ? -value : value, 0, text));
  AppendScientific(value < 0, digits, static_cast<int>(digits.size()) - 1 - scale, out);
}

VariantKind RankOf(VariantKind kind) {
  if (kind == VariantKind::kDouble) return VariantKind::kNumber;
  return kind == VariantKind::kTimestampTz ? VariantKind::kTimestampLtz : kind;
}

}  // namespace

void InvertKey(std::string& keys, size_t start) {
  for (size_t i = start; i < keys.size(); ++i) keys[i] = static_cast<char>(~keys[i]);
}

void AppendIntegerKey(Int128 value, std::string& out) {
  int bytes = 1;
  for (Int128 rest = value >> 8; rest != 0 && rest != -1; rest >>= 8) ++bytes;
  out += static_cast<char>(value < 0 ? 64 - bytes : 64 + bytes);
  while (bytes-- > 0) out += static_cast<char>(value >> (8 * bytes));
}

void AppendDoubleKey(double value, std::string& out) {
  if (std::isnan(value)) return Append(Magnitude::kNan, out);
  if (std::isinf(value)) return Append(value < 0 ? Magnitude::kMinusInfinity : Magnitude::kInfinity, out);
  if (value == 0) return Append(Magnitude::kZero, out);
  char buffer[32] = {};
  const std::string_view text(
      buffer,
      std::to_chars(buffer, buffer + sizeof buffer, std::abs(value), std::chars_format::scientific).ptr);
  const size_t mark = text.find('e');
  int exponent = 0;
  for (const char digit : text.substr(mark + 2)) exponent = (exponent * 10) + (digit - '0');
  AppendScientific(value < 0, text.substr(0, mark), text[mark + 1] == '-' ? -exponent : exponent, out);
}

void AppendStringKey(std::string_view bytes, std::string& out) {
  for (size_t zero = bytes.find('\0'); zero != std::string_view::npos; zero = bytes.find('\0')) {
    out += bytes.substr(0, zero + 1);
    out += '\1';
    bytes.remove_prefix(zero + 1);
  }
  out += bytes;
  out.append(2, kEnd);
}

void AppendVariantKey(Variant value, std::string& out) {
  const VariantKind kind = value.kind();
  out += static_cast<char>(std::to_underlying(RankOf(kind)) + 1);
  switch (kind) {
    case VariantKind::kNumber:
      return AppendDecimalKey(value.integer(), value.scale(), out);
    case VariantKind::kDouble:
      return AppendDoubleKey(value.real(), out);
    case VariantKind::kText:
    case VariantKind::kBinary:
      return AppendStringKey(value.string(), out);
    case VariantKind::kTimestampLtz:
    case VariantKind::kTimestampTz:
      return AppendIntegerKey(TimestampTzInstant(value.integer()), out);
    case VariantKind::kObject:
    case VariantKind::kArray:
      for (size_t i = 0, count = value.count(); i < count; ++i) {
        if (kind == VariantKind::kObject) {
          out += kMember;
          AppendStringKey(value.key(i), out);
        }
        AppendVariantKey(value.child(i), out);
      }
      out += kEnd;
      return;
    case VariantKind::kNull:
    case VariantKind::kUndefined:
      return;
    default:
      return AppendIntegerKey(value.integer(), out);
  }
}

}  // namespace firn
