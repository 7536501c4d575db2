#include "data/number_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/ascii.h"
#include "base/error.h"
#include "data/decimal.h"
#include "data/scalar_text.h"

namespace firn {
namespace {

constexpr ErrorKind kBadModel{100139, "22007"};
constexpr int kMaxHexDigits = 32;
constexpr int kMostExactDigits = 1000;

/// A number of any size: 0.<digits> times 10^point. The digits have no zeros at either end.
struct Digits {
  bool negative = false;
  std::string digits;
  int point = 0;

  /// From text that ParseDecimal accepts.
  explicit Digits(std::string_view text) : negative(text.starts_with('-')) {
    text.remove_prefix(negative ? 1 : 0);
    Int128 exponent = 0;
    if (const size_t e = text.find('e'); e != std::string_view::npos) {
      ParseDecimal(text.substr(e + 1), 9, 0, exponent);
      text = text.substr(0, e);
    }
    digits = text;
    std::erase(digits, '.');
    const size_t zeros = std::min(digits.find_first_not_of('0'), digits.size());
    point = static_cast<int>(exponent + std::min(text.find('.'), text.size()) - zeros);
    digits.erase(0, zeros);
    Trim();
  }

  char At(int index) const { return index >= 0 && index < std::ssize(digits) ? digits[index] : '0'; }

  void RoundTo(int count) {
    if (count >= std::ssize(digits)) return;
    const bool carries = At(count) >= '5';
    digits.resize(std::max(count, 0));
    if (carries) {
      while (digits.ends_with('9')) digits.pop_back();
      if (digits.empty()) {
        digits = "0";
        ++point;
      }
      ++digits.back();
    }
    Trim();
  }

  void Trim() {
    digits.erase(digits.find_last_not_of('0') + 1);
    if (digits.empty()) point = 0;
  }

  /// Rewrites a whole number in base 16. Negative ones wrap within `width` digits unless `is_signed`.
  void ToHex(int width, bool is_signed) {
    UInt128 bits = 0;
    if (point > 38) return;
    for (int i = 0; i < point; ++i) bits = (bits * 10) + (At(i) - '0');
    const bool fits = width >= kMaxHexDigits || (bits >> (4 * width)) == 0;
    if (negative && !is_signed && fits)
      bits = width >= kMaxHexDigits ? -bits : (UInt128{1} << (4 * width)) - bits;
    digits.clear();
    for (; bits != 0; bits >>= 4) digits.insert(digits.begin(), "0123456789ABCDEF"[bits & 15]);
    point = static_cast<int>(digits.size());
  }
};

bool Take(std::string_view& text, std::string_view word) {
  if (!EqualsIgnoringCase(text.substr(0, word.size()), word)) return false;
  text.remove_prefix(word.size());
  return true;
}

}  // namespace

bool NumberFormat::Model::Has(Element element) const {
  return std::ranges::any_of(steps, [&](Step step) { return step.element == element; });
}

NumberFormat::NumberFormat(std::string_view model) {
  bool quoted = false;
  size_t start = 0;
  for (size_t i = 0; i < model.size(); ++i) {
    quoted ^= model[i] == '"';
    if (quoted || model[i] != '|') continue;
    models_.push_back(Compile(model.substr(start, i - start)));
    start = i + 1;
  }
  models_.push_back(Compile(model.substr(start)));
}

NumberFormat::Model NumberFormat::Compile(std::string_view model) {
  const auto bad = [&](std::string_view why) {
    return Error(kBadModel, fmt::format("Bad format model '{}' for a number: {}", model, why));
  };
  Model result;
  bool pads = true;
  bool after_point = false;
  const auto add = [&](Element element, char detail = 0) { result.steps.push_back({element, detail, pads}); };
  for (std::string_view rest = model; !rest.empty();) {
    const char c = rest[0];
    if (Take(rest, "\"")) {
      if (!rest.contains('"')) throw bad("a quote is not closed");
      for (; !Take(rest, "\""); rest.remove_prefix(1)) add(Element::kLiteral, rest[0]);
      if (rest.starts_with('"')) add(Element::kLiteral, '"');  // A doubled quote stands for one.
    } else if (Take(rest, "FM")) {
      pads = !pads;
    } else if (Take(rest, "FX")) {
      if (!result.steps.empty()) throw NotImplemented("FX after the start of a format model");
      result.is_exact = !result.is_exact;
    } else if (Take(rest, "TME")) {
      add(Element::kMinimal, rest.data()[-1]);
    } else if (Take(rest, "TM9") || Take(rest, "TM") || Take(rest, "AUTO")) {
      add(Element::kMinimal, '9');
    } else if (Take(rest, "MI")) {
      add(Element::kMinus);
    } else if (Take(rest, "EE")) {
      int letters = 2;
      while (letters < 7 && Take(rest, "E")) ++letters;
      add(Element::kExponent, static_cast<char>(c == 'e' ? -letters : letters));
    } else {
      rest.remove_prefix(1);
      switch (AsciiUpper(c)) {
        case '9':
        case '0':
        case 'X':
          add(c == '9' ? Element::kNine : (c == '0' ? Element::kZero : Element::kHexDigit), c);
          ++(after_point ? result.fraction_digits : result.whole_digits);
          break;
        case '.':
        case 'D':
          if (after_point) throw bad("it has two decimal points");
          after_point = true;
          add(Element::kPoint);
          break;
        case ',':
        case 'G':
          add(Element::kGroup);
          break;
        case '$':
          add(Element::kDollar);
          break;
        case '%':
          add(Element::kPercent);
          break;
        case 'S':
          add(Element::kSign);
          break;
        case 'B':
          result.blank_zero = true;
          break;
        case '_':
          break;
        default:
          if (!std::string_view(" -/:;=()").contains(c)) throw bad("it has an unknown element");
          add(Element::kLiteral, c);
      }
    }
  }
  if (result.Has(Element::kMinimal) == (result.whole_digits + result.fraction_digits > 0)) {
    throw bad("it needs either digit positions or TM");
  }
  if (result.Has(Element::kHexDigit) &&
      (after_point || result.Has(Element::kNine) || result.Has(Element::kExponent))) {
    throw bad("it mixes decimal and hexadecimal elements");
  }
  return result;
}

/// Prints one number by one model.
class NumberFormat::Printer {
 public:
  Printer(const Model& model, std::string_view plain, std::string& out)
      : model_(model), plain_(plain), number_(plain), out_(out) {}

  void Print() {
    Prepare();
    for (const Step step : model_.steps) PrintStep(step);
  }

 private:
  void Prepare() {
    const bool has_sign = model_.Has(Element::kSign) || model_.Has(Element::kMinus);
    if (model_.Has(Element::kPercent) && !number_.digits.empty()) number_.point += 2;
    if (model_.Has(Element::kMinimal)) {
      if (!has_sign && number_.negative) prefix_ = "-";
      return;
    }
    if (model_.Has(Element::kExponent) && !number_.digits.empty()) {
      number_.RoundTo(model_.whole_digits + model_.fraction_digits);
      exponent_ = number_.point - model_.whole_digits;
      number_.point = model_.whole_digits;
    }
    number_.RoundTo(number_.point + model_.fraction_digits);
    if (model_.Has(Element::kHexDigit)) {
      number_.ToHex(model_.whole_digits, has_sign);
    } else if (!has_sign && (number_.negative || model_.steps[0].pads)) {
      prefix_ = number_.negative ? "-" : " ";
    }
    overflows_ = number_.point > model_.whole_digits;
    index_ = number_.point - model_.whole_digits;
  }

  /// The sign and the dollar wait, so as to stand right before the first digit.
  void Emit(char c) {
    out_ += prefix_;
    prefix_.clear();
    out_ += c;
    started_ = true;
  }
  void Attach(char c) { (started_ ? out_ : prefix_) += c; }
  void Blank(Step step) {
    if (step.pads) out_ += ' ';
  }

  void PrintDigit(Step step) {
    const int index = index_++;
    bool shown = step.element == Element::kZero || overflows_;
    if (index >= number_.point) {
      const auto later_zero = [](Step later) { return later.element == Element::kZero; };
      shown = shown || index < std::ssize(number_.digits) ||
              std::any_of(model_.steps.begin() + step_, model_.steps.end(), later_zero);
    } else {
      shown = shown || started_ || index >= 0 || (index == number_.point - 1 && !model_.blank_zero);
    }
    if (!shown) {
      Blank(step);
    } else {
      const char digit = overflows_ ? '#' : number_.At(index);
      Emit(step.detail == 'x' ? AsciiLower(digit) : digit);
    }
  }

  void PrintExponent(int letters) {
    out_ += letters < 0 ? 'e' : 'E';
    const int width = std::abs(letters) - 1;
    const std::string text =
        width == 1 ? fmt::format("{}", exponent_) : fmt::format("{:+0{}}", exponent_, width);
    out_ += width > 1 && std::ssize(text) > width ? std::string(width, '#') : text;
  }

  void PrintMinimal(char variant) {
    const auto count = static_cast<int>(number_.digits.size());
    if (variant != '9') {
      Emit(number_.At(0));
      if (count > 1) out_ += '.' + number_.digits.substr(1);
      out_ += fmt::format("{}{}", variant, count == 0 ? 0 : number_.point - 1);
    } else if (plain_.contains('e') || model_.Has(Element::kPercent)) {
      for (int i = std::min(number_.point - 1, 0); i < std::max(count, number_.point); ++i) {
        if (i == number_.point) Emit('.');
        Emit(number_.At(i));
      }
    } else {
      for (const char c : plain_.substr(number_.negative ? 1 : 0)) Emit(c);
    }
  }

  void PrintStep(Step step) {
    switch (step.element) {
      case Element::kLiteral:
        out_ += step.detail;
        break;
      case Element::kPercent:
        out_ += '%';
        break;
      case Element::kPoint:
        Emit('.');
        break;
      case Element::kGroup:
        started_ ? Emit(',') : Blank(step);
        break;
      case Element::kDollar:
        Attach('$');
        break;
      case Element::kSign:
        Attach(number_.negative ? '-' : '+');
        break;
      case Element::kMinus:
        if (number_.negative || step.pads) Attach(number_.negative ? '-' : ' ');
        break;
      case Element::kExponent:
        PrintExponent(static_cast<int8_t>(step.detail));
        break;
      case Element::kMinimal:
        PrintMinimal(step.detail);
        break;
      default:
        PrintDigit(step);
    }
    ++step_;
  }

  const Model& model_;
  std::string_view plain_;
  Digits number_;
  std::string& out_;
  std::string prefix_;
  int step_ = 0;
  int index_ = 0;  // Within number_.digits, of the next digit position.
  int exponent_ = 0;
  bool started_ = false;
  bool overflows_ = false;
};

void NumberFormat::Print(Int128 value, int scale, std::string& out) const {
  Printer(models_[0], FormatDecimal(value, scale), out).Print();
}

void NumberFormat::Print(double value, std::string& out) const {
  if (std::isfinite(value)) {
    Printer(models_[0], FormatDoubleExactly(value), out).Print();
  } else {
    out += FormatDouble(value);
  }
}

bool NumberFormat::Parse(std::string_view text, std::string& plain) const {
  return std::ranges::any_of(models_, [&](const Model& model) {
    std::string number;
    if (!Parse(model, text, number) || (model.is_exact && !PrintsAs(model, number, text))) return false;
    plain += number;
    return true;
  });
}

bool NumberFormat::PrintsAs(const Model& model, std::string_view plain, std::string_view text) {
  // Written out in full, a number with a vast exponent would take a vast text.
  if (std::abs(Digits(plain).point) > kMostExactDigits) return false;
  std::string printed;
  Printer(model, plain, printed).Print();
  return TrimSpace(printed) == TrimSpace(text);
}

bool NumberFormat::Parse(const Model& model, std::string_view text, std::string& plain) {
  const bool is_hex = model.Has(Element::kHexDigit);
  const bool is_minimal = model.Has(Element::kMinimal);
  const auto is_digit = [&](char c) {
    return IsDigit(c) || (is_hex && AsciiUpper(c) >= 'A' && AsciiUpper(c) <= 'F');
  };
  bool negative = false;
  bool has_sign = false;
  const auto take_sign = [&] {
    if (has_sign) return;
    negative = Take(text, "-");
    has_sign = negative || Take(text, "+");
  };
  std::string whole;
  std::string fraction;
  Int128 exponent = 0;
  const auto take_number = [&] {
    take_sign();
    for (; !text.empty() && (is_digit(text[0]) || (text[0] == ',' && model.Has(Element::kGroup)));
         text.remove_prefix(1)) {
      if (text[0] != ',') whole += text[0];
    }
    if ((is_minimal || model.Has(Element::kPoint)) && Take(text, ".")) {
      for (; !text.empty() && IsDigit(text[0]); text.remove_prefix(1)) fraction += text[0];
    }
    if (!(is_minimal || model.Has(Element::kExponent)) || !Take(text, "E")) return true;
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789", 1));
    text.remove_prefix(digits.size());
    return ParseDecimal(digits, 9, 0, exponent) == ParseStatus::kOk;
  };

  bool has_number = false;
  for (const Step step : model.steps) {
    text = TrimSpace(text);
    bool matches = true;
    if (step.element == Element::kSign || step.element == Element::kMinus) {
      take_sign();
    } else if (step.element == Element::kDollar) {
      take_sign();
      matches = Take(text, "$");
    } else if (step.element == Element::kPercent) {
      matches = Take(text, "%");
      exponent -= 2;
    } else if (step.element == Element::kLiteral) {
      matches = step.detail == ' ' || Take(text, {&step.detail, 1});
    } else if (!has_number) {
      has_number = true;
      matches = take_number();
    }
    if (!matches) return false;
  }
  if (!TrimSpace(text).empty() || (whole.empty() && fraction.empty())) return false;
  if (whole == "0") whole.clear();
  if (!is_minimal && (std::ssize(whole) > model.whole_digits || std::ssize(fraction) > model.fraction_digits))
    return false;
  if (is_hex) {
    UInt128 bits = 0;
    for (const char c : whole) {
      if ((bits >> 123) != 0) return false;
      bits = (bits << 4) + (IsDigit(c) ? c - '0' : AsciiUpper(c) - 'A' + 10);
    }
    whole = FormatDecimal(static_cast<Int128>(bits), 0);
  }
  plain += (negative ? "-" : "") + (whole.empty() ? "0" : whole) + (fraction.empty() ? "" : "." + fraction);
  if (exponent != 0) plain += "e" + FormatDecimal(exponent, 0);
  return true;
}

}  // namespace firn
