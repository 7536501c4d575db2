#include "storage/load/text_input.h"

#include <iconv.h>

#include <cerrno>

#include "base/ascii.h"
#include "storage/load/file_reader.h"

namespace firn {
namespace {

using namespace std::string_view_literals;

constexpr size_t kTranscodeBytes = size_t{256} << 10;

struct TextEncoding {
  std::string_view name;
  const char* iconv_name;
  size_t unit_bytes = 1;
};

constexpr TextEncoding kEncodings[] = {
    {"UTF8", "UTF-8"},
    {"UTF16", "UTF-16BE", 2},
    {"UTF16BE", "UTF-16BE", 2},
    {"UTF16LE", "UTF-16LE", 2},
    {"UTF32", "UTF-32BE", 4},
    {"UTF32BE", "UTF-32BE", 4},
    {"UTF32LE", "UTF-32LE", 4},
    {"BIG5", "BIG5"},
    {"EUCJP", "EUC-JP"},
    {"EUCKR", "EUC-KR"},
    {"GB18030", "GB18030"},
    {"ISO2022CN", "ISO-2022-CN"},
    {"ISO2022JP", "ISO-2022-JP"},
    {"ISO2022KR", "ISO-2022-KR"},
    {"ISO88591", "ISO-8859-1"},
    {"ISO88592", "ISO-8859-2"},
    {"ISO88595", "ISO-8859-5"},
    {"ISO88596", "ISO-8859-6"},
    {"ISO88597", "ISO-8859-7"},
    {"ISO88598", "ISO-8859-8"},
    {"ISO88599", "ISO-8859-9"},
    {"ISO885915", "ISO-8859-15"},
    {"KOI8R", "KOI8-R"},
    {"SHIFTJIS", "CP932"},
    {"WINDOWS874", "CP874"},
    {"WINDOWS949", "CP949"},
    {"WINDOWS1250", "CP1250"},
    {"WINDOWS1251", "CP1251"},
    {"WINDOWS1252", "CP1252"},
    {"WINDOWS1253", "CP1253"},
    {"WINDOWS1254", "CP1254"},
    {"WINDOWS1255", "CP1255"},
    {"WINDOWS1256", "CP1256"},
};

struct ByteOrderMark {
  std::string_view bytes;
  std::string_view encoding;
};

// UTF-32LE's mark starts with UTF-16LE's.
constexpr ByteOrderMark kMarks[] = {{"\xEF\xBB\xBF", "UTF8"},
                                    {"\xFF\xFE\0\0"sv, "UTF32LE"},
                                    {"\0\0\xFE\xFF"sv, "UTF32BE"},
                                    {"\xFF\xFE", "UTF16LE"},
                                    {"\xFE\xFF", "UTF16BE"}};

const TextEncoding* EncodingNamed(std::string_view name) {
  for (const TextEncoding& encoding : kEncodings) {
    if (encoding.name == name) return &encoding;
  }
  return nullptr;
}

/// Which of UTF-16's byte orders puts zeros where `head` has them, as it does in Latin text.
std::optional<std::string_view> UnmarkedUtf16(std::string_view head) {
  if (head.size() < 4 || (head[0] == 0) == (head[1] == 0)) return std::nullopt;
  if (head[0] == 0 && head[2] == 0 && head[3] != 0) return "UTF16BE";
  if (head[1] == 0 && head[3] == 0 && head[2] != 0) return "UTF16LE";
  return std::nullopt;
}

/// Removes a byte order mark from `head` if the format says to.
const TextEncoding& ChooseEncoding(std::string& head, const FileFormat& format) {
  for (const ByteOrderMark& mark : kMarks) {
    if (!head.starts_with(mark.bytes)) continue;
    if (format.skip_byte_order_mark) head.erase(0, mark.bytes.size());
    return *EncodingNamed(mark.encoding);
  }
  if (head.starts_with("PAR1\x15")) {
    throw BadFile("The file is Parquet, not text; read it with FILE_FORMAT = (TYPE = PARQUET)");
  }
  const TextEncoding* encoding = EncodingNamed(format.encoding);
  FIRN_CHECK(encoding != nullptr);
  if (const auto utf16 = UnmarkedUtf16(head)) {
    if (encoding->name == "UTF16") return *EncodingNamed(*utf16);
    if (encoding->unit_bytes == 1) {
      throw BadFile("The file appears to be UTF-16; read it with ENCODING = '" + std::string(*utf16) + "'");
    }
  }
  return *encoding;
}

}  // namespace

std::optional<std::string> FindEncoding(std::string_view name) {
  std::string plain = AsciiUpper(name);
  std::erase_if(plain, [](char c) { return c == '-' || c == '_'; });
  if (EncodingNamed(plain) == nullptr) return std::nullopt;
  return plain;
}

class TextInput::Transcoder {
 public:
  explicit Transcoder(const TextEncoding& from)
      : handle_(iconv_open("UTF-8", from.iconv_name)), unit_bytes_(from.unit_bytes) {
    if (reinterpret_cast<intptr_t>(handle_) == -1)
      throw NotImplemented("ENCODING = " + std::string(from.name));
  }
  Transcoder(const Transcoder&) = delete;
  ~Transcoder() { iconv_close(handle_); }

  /// Leaves in `raw` the start of a character that is cut off, unless no more will follow.
  std::string Convert(std::string& raw, bool last) {
    std::string text((raw.size() * 4) + 16, '\0');
    char* in = raw.data();
    size_t in_left = raw.size();
    char* out = text.data();
    size_t out_left = text.size();
    while (iconv(handle_, &in, &in_left, &out, &out_left) == static_cast<size_t>(-1)) {
      if (errno == EINVAL && !last) break;
      FIRN_CHECK(errno != E2BIG);
      const size_t skipped = std::min(in_left, unit_bytes_);
      in += skipped;
      in_left -= skipped;
      *out++ = '\xFF';
      --out_left;
    }
    if (last) iconv(handle_, nullptr, nullptr, &out, &out_left);
    raw.erase(0, raw.size() - in_left);
    text.resize(text.size() - out_left);
    return text;
  }

 private:
  iconv_t handle_;
  size_t unit_bytes_;
};

TextInput::TextInput(ObjectStore& store, const StagedFile& file, const FileFormat& format)
    : input_(store, file, format.compression) {
  std::string head(8, '\0');
  head.resize(input_.Read(head));
  const TextEncoding& encoding = ChooseEncoding(head, format);
  if (encoding.name != "UTF8") transcoder_ = std::make_unique<Transcoder>(encoding);
  (transcoder_ ? raw_ : pending_) = std::move(head);
}

TextInput::~TextInput() = default;

bool TextInput::TranscodeMore() {
  const size_t kept = raw_.size();
  raw_.resize(kept + kTranscodeBytes);
  const size_t count = input_.Read(std::span(raw_).subspan(kept));
  raw_.resize(kept + count);
  pending_ = transcoder_->Convert(raw_, count < kTranscodeBytes);
  given_ = 0;
  return count > 0 || !pending_.empty();
}

size_t TextInput::Read(std::span<char> buffer) {
  size_t filled = 0;
  do {
    const size_t count = pending_.copy(buffer.data() + filled, buffer.size() - filled, given_);
    given_ += count;
    filled += count;
    if (!transcoder_) return filled + input_.Read(buffer.subspan(filled));
  } while (filled < buffer.size() && TranscodeMore());
  return filled;
}

}  // namespace firn
