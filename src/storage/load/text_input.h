#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "storage/load/staged_input.h"

namespace firn {

/// The ENCODING option's own spelling of `name`, such as ISO88591 for iso-8859-1; none if it is unknown.
std::optional<std::string> FindEncoding(std::string_view name);

/// A staged text file as UTF-8. A byte order mark overrides the format's encoding. Bytes that the encoding
/// does not allow come out as invalid UTF-8, so that they spoil only their own row.
class TextInput {
 public:
  /// A file that is plainly not text in the format's encoding is a BadFile.
  TextInput(ObjectStore& store, const StagedFile& file, const FileFormat& format);
  ~TextInput();

  /// Fills `buffer`, unless the file ends first, and returns how many bytes it wrote.
  size_t Read(std::span<char> buffer);

 private:
  class Transcoder;

  /// Replaces `pending_` with more text; false at the end.
  bool TranscodeMore();

  DecompressedInput input_;
  std::unique_ptr<Transcoder> transcoder_;  // Null for UTF-8.
  std::string raw_;                         // Read, and not yet transcoded.
  std::string pending_;                     // UTF-8, of which `given_` bytes are handed out.
  size_t given_ = 0;
};

}  // namespace firn
