#include "cli/stage_transfer.h"

#include <fmt/format.h>
#include <glob.h>

#include <array>
#include <set>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "base/file_system.h"
#include "cli/local_file.h"
#include "protocol/gzip.h"

namespace firn {
namespace {

constexpr uint64_t kDownloadPieceBytes = uint64_t{16} << 20;
constexpr std::string_view kUncompressed = "NONE";

/// How files start that gain nothing from gzip.
constexpr auto kSignatures = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\x1f\x8b", "GZIP"},
    {"\x28\xb5\x2f\xfd", "ZSTD"},
    {"BZh", "BZ2"},
    {"PAR1", "PARQUET"},
});

std::string BaseName(const std::string& path) { return path.substr(path.rfind('/') + 1); }

/// The files that `pattern` names, in order. A file of that very name is taken as it is.
std::vector<std::string> FindFiles(const std::string& pattern) {
  std::vector<std::string> paths;
  if (FileSystem::Local().Status(pattern)) {
    paths.push_back(pattern);
  } else {
    glob_t found{};
    if (glob(pattern.c_str(), GLOB_TILDE, nullptr, &found) == 0) {
      paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    }
    globfree(&found);
  }
  std::erase_if(paths, [](const std::string& path) {
    const std::optional<FileStatus> status = FileSystem::Local().Status(path);
    return !status || status->is_folder;
  });
  if (paths.empty()) throw Error(errors::kIo, fmt::format("No file matches '{}'.", pattern));
  return paths;
}

/// Folders are dropped on the way, so one file would take the place of another.
void RequireDistinctNames(const std::vector<std::string>& paths) {
  std::set<std::string> names;
  for (const std::string& path : paths) {
    if (!names.insert(BaseName(path)).second) {
      throw Error(
          errors::kInvalidArgument,
          fmt::format("Several files are named '{}'. Transfer one folder at a time.", BaseName(path)));
    }
  }
}

std::string CompressionOf(const std::string& path, std::string_view declared) {
  if (!EqualsIgnoringCase(declared, "auto_detect")) return AsciiUpper(declared);
  std::array<char, 4> start{};
  const std::string_view read(start.data(), OpenLocalFile(path)(start));
  for (const auto& [signature, name] : kSignatures) {
    if (read.starts_with(signature)) return std::string(name);
  }
  return std::string(path.ends_with(".br") ? "BROTLI" : kUncompressed);
}

class Transfer {
 public:
  Transfer(const TransferOrder& order, HttpClient& http, FunctionRef<bool()> proceed)
      : order_(order), http_(http), proceed_(proceed) {}

  Reply Put() {
    Reply reply{{{"source"},
                 {"target"},
                 {"source_size", Type::Number()},
                 {"target_size", Type::Number()},
                 {"source_compression"},
                 {"target_compression"},
                 {"status"},
                 {"message"}}};
    const std::vector<std::string> paths = FindFiles(order_.files.local_path);
    RequireDistinctNames(paths);
    for (const std::string& path : paths) reply.rows.push_back(Upload(path));
    return reply;
  }

  Reply Get() {
    Reply reply{{{"file"}, {"size", Type::Number()}, {"status"}, {"message"}}};
    RequireDistinctNames(order_.files.names);
    FileSystem::Local().MakeFolders(order_.files.local_path);
    for (const std::string& name : order_.files.names) {
      reply.rows.push_back({BaseName(name), std::to_string(Download(name)), "DOWNLOADED", ""});
    }
    return reply;
  }

 private:
  void CheckCanceled() const {
    if (!proceed_()) throw Error(errors::kCanceled, "The transfer was canceled.");
  }

  HttpCall CallFor(const char* method, const std::string& name) const {
    return {method, order_.target + PercentEncode(name, "/"), {{"Authorization", "Bearer " + order_.token}}};
  }

  HttpResponse Send(HttpCall call, const std::string& name) {
    CheckCanceled();
    HttpResponse response = http_.Send(std::move(call));
    if (response.status >= 300) {
      throw Error(errors::kIo, fmt::format("Cannot transfer '{}'. {}", name, response.body));
    }
    return response;
  }

  TextRow Upload(const std::string& path) {
    const std::string compression = CompressionOf(path, order_.files.source_compression);
    const bool zip = order_.files.auto_compress && compression == kUncompressed;
    const std::string name = BaseName(path) + (zip ? ".gz" : "");
    const bool skip = !order_.files.overwrite && http_.Send(CallFor("HEAD", name)).status == 200;
    uint64_t sent = 0;
    if (!skip) {
      const BodyReader content = zip ? Gzip(OpenLocalFile(path)) : OpenLocalFile(path);
      HttpCall call = CallFor("PUT", name);
      call.stream = [&](std::span<char> buffer) {
        CheckCanceled();
        const size_t count = content(buffer);
        sent += count;
        return count;
      };
      Send(std::move(call), name);
    }
    return {BaseName(path),
            name,
            std::to_string(FileSystem::Local().Status(path).value_or(FileStatus()).size),
            std::to_string(sent),
            compression,
            zip ? "GZIP" : compression,
            skip ? "SKIPPED" : "UPLOADED",
            skip ? "The stage has this file. OVERWRITE = TRUE replaces it." : ""};
  }

  /// Returns the file's size. It appears whole or not at all.
  uint64_t Download(const std::string& name) {
    FileSystem& files = FileSystem::Local();
    const std::string partial =
        fmt::format("{}/.{}.partial", order_.files.local_path, Uuid::Random().ToString());
    try {
      const uint64_t size = Fetch(name, *files.Create(partial));
      files.Move(partial, order_.files.local_path + '/' + BaseName(name), /*replace=*/true);
      return size;
    } catch (...) {
      files.Remove(partial);
      throw;
    }
  }

  uint64_t Fetch(const std::string& name, WritableFile& file) {
    uint64_t received = 0;
    for (uint64_t size = 1; received < size;) {
      HttpCall call = CallFor("GET", name);
      call.headers.emplace_back("Range",
                                fmt::format("bytes={}-{}", received, received + kDownloadPieceBytes - 1));
      const HttpResponse piece = Send(std::move(call), name);
      file.Append(piece.body);
      received += piece.body.size();
      size = 0;
      for (const auto& [header, value] : piece.headers) {
        if (EqualsIgnoringCase(header, "Content-Range"))
          size = std::stoull(value.substr(value.rfind('/') + 1));
      }
    }
    return received;
  }

  const TransferOrder& order_;
  HttpClient& http_;
  FunctionRef<bool()> proceed_;
};

}  // namespace

Reply TransferFiles(const TransferOrder& order, HttpClient& http, FunctionRef<bool()> proceed) {
  Transfer transfer(order, http, proceed);
  return order.files.upload ? transfer.Put() : transfer.Get();
}

}  // namespace firn
