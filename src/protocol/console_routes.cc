#include "protocol/console_routes.h"

#include <filesystem>

#include "base/file_system.h"

namespace firn {
namespace {

/// The page can load nothing from another host, send nothing to one, and run no script but its own files.
constexpr const char* kConsolePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

constexpr std::pair<std::string_view, const char*> kConsoleMediaTypes[] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

std::string ConsoleFolder() {
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  const std::filesystem::path packaged = folder / "../share/firn/console";
  return std::filesystem::exists(packaged, ignored) ? packaged : folder / "console";
}

HttpResponse ConsoleFile(const std::string& path, const char* caching, const char* if_missing) {
  for (const auto& [ending, media_type] : kConsoleMediaTypes) {
    const std::unique_ptr<ReadableFile> file =
        path.ends_with(ending) ? FileSystem::Local().Open(path) : nullptr;
    if (file == nullptr) continue;
    return {.headers = {{"Content-Type", media_type},
                        {"Cache-Control", caching},
                        {"Content-Security-Policy", kConsolePolicy},
                        {"X-Content-Type-Options", "nosniff"},
                        {"Referrer-Policy", "no-referrer"}},
            .body = file->Read(0, file->size())};
  }
  return HttpResponse::Text(404, if_missing);
}

}  // namespace

void AddConsoleRoutes(HttpRouter& router) {
  const std::string folder = ConsoleFolder();
  router.Add("GET", "/", [folder](const HttpRequest&) {
    return ConsoleFile(folder + "/index.html", "no-cache",
                       "Firn is running, but its console is not installed. `./dev run` builds it.\n");
  });
  // A name is one segment, so it cannot leave the folder. It holds a hash of the content, which never
  // changes.
  router.Add("GET", "/assets/{name}", [folder](const HttpRequest& request) {
    const std::string name(*request.Parameter("name"));
    if (name.contains('\0')) throw HttpError(400, "The name holds a zero byte.");
    return ConsoleFile(folder + "/assets/" + name, "max-age=31536000, immutable", "No such file.\n");
  });
}

}  // namespace firn
