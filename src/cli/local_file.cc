#include "cli/local_file.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/error_codes.h"

namespace firn {
namespace {

Error Fault(std::string_view action, std::string_view name) {
  return {errors::kIo, fmt::format("Cannot {} {}: {}.", action, name, std::strerror(errno))};
}

BodyReader ReaderOfFile(std::shared_ptr<std::FILE> file, std::string name) {
  return [file = std::move(file), name = std::move(name)](std::span<char> buffer) {
    const size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()) != 0) throw Fault("read", name);
    return count;
  };
}

}  // namespace

BodyReader OpenLocalFile(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "rbe");
  if (file == nullptr) throw Fault("read", path);
  return ReaderOfFile({file, [](std::FILE* opened) { std::fclose(opened); }}, path);
}

BodyReader OpenStandardInput() {
  return ReaderOfFile({stdin, [](std::FILE*) {}}, "standard input");
}

void WriteOutput(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Fault("write to", "standard output");
  }
}

}  // namespace firn
