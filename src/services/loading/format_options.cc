#include "services/loading/format_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "data/binary_encoding.h"
#include "data/file_request.h"
#include "storage/load/text_input.h"

namespace firn {
namespace {

constexpr ErrorKind kOptionOfOtherType{2135, "22023", true};
constexpr ErrorKind kConflictingOptions{1019, "22023", true};

constexpr std::string_view kTypes[] = {"CSV", "PARQUET", "JSON", "AVRO", "ORC", "XML"};
constexpr std::string_view kCompressions[] = {"AUTO",   "NONE",    "GZIP",        "BZ2",   "ZSTD",
                                              "BROTLI", "DEFLATE", "RAW_DEFLATE", "SNAPPY"};
constexpr size_t kMaxDelimiterBytes = 20;

/// The file types that have an option: a bit for each FileType.
enum class Scope : uint8_t { kCsv = 1, kParquet = 2, kJson = 4, kText = 5, kAll = 7 };

struct Switch {
  std::string_view name;
  bool FileFormat::* member;
  Scope scope = Scope::kCsv;
};

constexpr Switch kSwitches[] = {
    {"PARSE_HEADER", &FileFormat::parse_header},
    {"TRIM_SPACE", &FileFormat::trim_space, Scope::kAll},
    {"ERROR_ON_COLUMN_COUNT_MISMATCH", &FileFormat::error_on_column_count_mismatch},
    {"SKIP_BLANK_LINES", &FileFormat::skip_blank_lines},
    {"REPLACE_INVALID_CHARACTERS", &FileFormat::replace_invalid_characters, Scope::kAll},
    {"EMPTY_FIELD_AS_NULL", &FileFormat::empty_field_as_null},
    {"SKIP_BYTE_ORDER_MARK", &FileFormat::skip_byte_order_mark, Scope::kText},
    {"MULTI_LINE", &FileFormat::multi_line, Scope::kText},
    {"BINARY_AS_TEXT", &FileFormat::binary_as_text, Scope::kParquet},
    {"USE_LOGICAL_TYPE", &FileFormat::use_logical_type, Scope::kParquet},
    {"USE_VECTORIZED_SCANNER", &FileFormat::use_vectorized_scanner, Scope::kParquet},
    {"ALLOW_DUPLICATE", &FileFormat::allow_duplicate, Scope::kJson},
    {"STRIP_OUTER_ARRAY", &FileFormat::strip_outer_array, Scope::kJson},
    {"STRIP_NULL_VALUES", &FileFormat::strip_null_values, Scope::kJson},
    {"IGNORE_UTF8_ERRORS", &FileFormat::replace_invalid_characters, Scope::kJson},
};

/// An option that is text. If `max_bytes` is set it is punctuation, which may be NONE or given in code.
struct Spelling {
  std::string_view name;
  std::string FileFormat::* member;
  size_t max_bytes = 0;
  Scope scope = Scope::kCsv;
};

constexpr Spelling kSpellings[] = {
    {"RECORD_DELIMITER", &FileFormat::record_delimiter, kMaxDelimiterBytes},
    {"FIELD_DELIMITER", &FileFormat::field_delimiter, kMaxDelimiterBytes},
    {"DATE_FORMAT", &FileFormat::date_format, 0, Scope::kText},
    {"TIME_FORMAT", &FileFormat::time_format, 0, Scope::kText},
    {"TIMESTAMP_FORMAT", &FileFormat::timestamp_format, 0, Scope::kText},
    {"BINARY_FORMAT", &FileFormat::binary_format, 0, Scope::kText},
    {"ESCAPE", &FileFormat::escape, 1},
    {"ESCAPE_UNENCLOSED_FIELD", &FileFormat::escape_unenclosed, 1},
    {"FIELD_OPTIONALLY_ENCLOSED_BY", &FileFormat::enclosure, 1},
    {"ENCODING", &FileFormat::encoding},
    {"FILE_EXTENSION", &FileFormat::file_extension, 0, Scope::kText},
};

bool Applies(Scope scope, FileType type) {
  return (std::to_underlying(scope) >> std::to_underlying(type) & 1) == 1;
}

void RequireScope(const ast::Option& option, Scope scope, FileType type) {
  if (Applies(scope, type)) return;
  throw Error(kOptionOfOtherType, fmt::format("Option {} is not valid for file format type {}.", option.name,
                                              FileTypeName(type)));
}

/// The byte that the escape at the start of `text` stands for, which it removes: \t, \n, \r, \174 or \x7C.
std::optional<char> TakeEscape(std::string_view& text) {
  if (text.size() < 2 || text[0] != '\\') return std::nullopt;
  if (const size_t letter = std::string_view("tnr\\").find(text[1]); letter != std::string_view::npos) {
    text.remove_prefix(2);
    return "\t\n\r\\"[letter];
  }
  const bool hex = text[1] == 'x';
  const std::string_view digits = hex ? text.substr(2, 2) : text.substr(1, 3);
  uint8_t byte = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), byte, hex ? 16 : 8);
  if (error != std::errc()) return std::nullopt;
  text = {end, text.end()};
  return static_cast<char>(byte);
}

std::string Punctuation(const ast::Option& option, size_t max_bytes) {
  std::string_view text = options::Text(option);
  if (EqualsIgnoringCase(text, "NONE")) return {};
  std::string bytes;
  if (text.size() <= 2 || !text.starts_with("0x") || !DecodeHex(text.substr(2), bytes)) {
    for (bytes.clear(); !text.empty();) {
      const std::optional<char> escaped = TakeEscape(text);
      bytes += escaped ? *escaped : text[0];
      if (!escaped) text.remove_prefix(1);
    }
  }
  if (bytes.size() > max_bytes) throw options::InvalidValue(option);
  return bytes;
}

void SetSpelling(const Spelling& spelling, const ast::Option& option, FileFormat& format) {
  std::string value =
      spelling.max_bytes > 0 ? Punctuation(option, spelling.max_bytes) : options::Text(option);
  if (spelling.member == &FileFormat::record_delimiter && value == "\r\n") value = "\n";
  if (spelling.member == &FileFormat::enclosure && !value.empty() && value != "\"" && value != "'") {
    throw options::InvalidValue(option);
  }
  if (spelling.member == &FileFormat::file_extension && EqualsIgnoringCase(value, "NONE")) value.clear();
  if (spelling.member == &FileFormat::binary_format) {
    if (!FindBinaryFormat(value)) throw options::InvalidValue(option);
    value = AsciiUpper(value);
  }
  if (spelling.member == &FileFormat::encoding) {
    const std::optional<std::string> encoding = FindEncoding(value);
    if (!encoding && AsciiUpper(value).starts_with("IBM"))
      throw NotImplemented("ENCODING = " + value, option.position);
    if (!encoding) throw options::InvalidValue(option);
    value = *encoding;
  }
  format.*spelling.member = std::move(value);
}

/// For Parquet it is the codec to unload with: a file that is read names its own.
void SetCompression(const ast::Option& option, FileFormat& format) {
  using enum FileCompression;
  const bool parquet = format.type == FileType::kParquet;
  if (parquet && EqualsIgnoringCase(option.text, "LZO"))
    throw NotImplemented("COMPRESSION = LZO", option.position);
  const auto chosen = static_cast<FileCompression>(options::Choice(option, kCompressions));
  const bool suits = parquet ? std::ranges::contains(std::array{kAuto, kNone, kSnappy, kGzip, kZstd}, chosen)
                             : chosen != kSnappy;
  if (!suits) throw options::InvalidValue(option);
  format.compression = chosen;
}

void SetOption(const ast::Option& option, FileFormat& format) {
  if (const auto* found = std::ranges::find(kSwitches, option.name, &Switch::name);
      found != std::end(kSwitches)) {
    RequireScope(option, found->scope, format.type);
    format.*found->member = options::Boolean(option);
  } else if (const auto* spelling = std::ranges::find(kSpellings, option.name, &Spelling::name);
             spelling != std::end(kSpellings)) {
    RequireScope(option, spelling->scope, format.type);
    SetSpelling(*spelling, option, format);
  } else if (option.name == "SKIP_HEADER") {
    RequireScope(option, Scope::kCsv, format.type);
    format.skip_header = options::Count(option);
  } else if (option.name == "NULL_IF") {
    format.null_if = options::Texts(option);
  } else if (option.name == "COMPRESSION") {
    SetCompression(option, format);
  } else if (option.name == "VALIDATE_UTF8") {
    if (!options::Boolean(option)) throw NotImplemented("VALIDATE_UTF8 = FALSE", option.position);
  } else if (option.name == "ENABLE_OCTAL") {
    RequireScope(option, Scope::kJson, format.type);
    if (options::Boolean(option)) throw NotImplemented("ENABLE_OCTAL = TRUE", option.position);
  } else if (option.name == "SNAPPY_COMPRESSION") {
    RequireScope(option, Scope::kParquet, format.type);
    format.compression = options::Boolean(option) ? FileCompression::kSnappy : FileCompression::kNone;
  } else {
    throw options::Unknown(option);
  }
}

void CheckConsistent(const FileFormat& format) {
  const auto refuse = [](std::string_view first, std::string_view second) {
    throw Error(kConflictingOptions,
                fmt::format("value for parameter '{}' conflicts with parameter '{}'", first, second));
  };
  if (format.parse_header && format.skip_header > 0) refuse("SKIP_HEADER", "PARSE_HEADER");
  for (const Spelling& delimiter : std::span(kSpellings).first(2)) {
    const std::string& text = format.*delimiter.member;
    for (const Spelling& other : kSpellings) {
      const std::string& part = format.*other.member;
      if (&other == &delimiter || other.max_bytes == 0 || part.empty()) continue;
      // Within a longer delimiter, an enclosure or escape cannot be mistaken.
      if (other.max_bytes == 1 ? text == part : text.contains(part)) refuse(delimiter.name, other.name);
    }
  }
}

std::string ShowPunctuation(std::string_view bytes) {
  if (bytes.empty()) return "NONE";
  std::string shown;
  for (const char c : bytes) {
    if (const size_t letter = std::string_view("\t\n\r\\").find(c); letter != std::string_view::npos) {
      shown += {'\\', "tnr\\"[letter]};
    } else {
      shown += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02X}", static_cast<uint8_t>(c));
    }
  }
  return shown;
}

}  // namespace

FileFormat WithFormatOptions(FileFormat format, const ast::Options& given, std::string_view other) {
  if (const ast::Option* type = ast::FindOption(given, "TYPE")) {
    const size_t choice = options::Choice(*type, kTypes);
    if (choice > static_cast<size_t>(FileType::kJson)) {
      throw NotImplemented(fmt::format("file format type {}", kTypes[choice]), type->position);
    }
    format.type = static_cast<FileType>(choice);
  }
  for (const ast::Option& option : given) {
    if (option.name != "TYPE" && option.name != other) SetOption(option, format);
  }
  CheckConsistent(format);
  return format;
}

std::string_view FileTypeName(FileType type) { return kTypes[static_cast<size_t>(type)]; }

std::vector<options::Property> FormatProperties(const FileFormat& format) {
  const bool csv = format.type == FileType::kCsv;
  std::vector<options::Property> properties = {{"TYPE", "String", std::string(FileTypeName(format.type))}};
  for (const Spelling& spelling : kSpellings) {
    if (!Applies(spelling.scope, format.type)) continue;
    const std::string& value = format.*spelling.member;
    properties.push_back({spelling.name, "String", spelling.max_bytes > 0 ? ShowPunctuation(value) : value});
  }
  if (csv) properties.push_back({"SKIP_HEADER", "Integer", std::to_string(format.skip_header)});
  properties.push_back({"NULL_IF", "List", fmt::format("[{}]", fmt::join(NullMarkers(format), ", "))});
  properties.push_back(
      {"COMPRESSION", "String", std::string(kCompressions[static_cast<size_t>(format.compression)])});
  for (const Switch& each : kSwitches) {
    if (Applies(each.scope, format.type))
      properties.push_back({each.name, "Boolean", fmt::to_string(format.*each.member)});
  }
  return properties;
}

}  // namespace firn
