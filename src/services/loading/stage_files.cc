#include "services/loading/stage_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "base/error_codes.h"
#include "base/serial.h"
#include "base/uuid.h"
#include "data/utf8.h"
#include "storage/md5.h"

namespace firn {
namespace {

constexpr std::string_view kStagesPrefix = "stages/";
constexpr size_t kMaxPathBytes = 800;
constexpr size_t kMaxSegmentBytes = 240;
constexpr size_t kUploadBufferBytes = size_t{1} << 20;

/// A name's key ends with a bare '%', and no folder's does, so a stage can hold both "a" and "a/b".
std::string EscapePercent(std::string_view path) {
  std::string escaped;
  for (const char c : path) escaped += c == '%' ? std::string_view("%25") : std::string_view(&c, 1);
  return escaped;
}

}  // namespace

std::string CleanStagePath(std::string_view path) {
  const auto refuse = [&](std::string_view reason) {
    throw Error(errors::kInvalidArgument,
                fmt::format("Invalid stage path '{}': {}", RepairUtf8(path), reason));
  };
  if (path.size() > kMaxPathBytes) refuse(fmt::format("it is longer than {} bytes", kMaxPathBytes));
  if (!IsValidUtf8(path) || std::ranges::any_of(path, [](unsigned char c) { return c < ' '; })) {
    refuse("it has a control character, or is not UTF-8");
  }
  std::string clean;
  for (size_t start = 0; start < path.size();) {
    const size_t end = std::min(path.find('/', start), path.size());
    const std::string_view segment = path.substr(start, end - start);
    if (segment == "." || segment == "..") refuse("a path cannot have '.' or '..' as a part");
    if (EscapePercent(segment).size() > kMaxSegmentBytes) refuse("one of its parts is too long");
    if (!segment.empty()) clean += path.substr(start, end + 1 - start);
    start = end + 1;
  }
  return clean;
}

StageFiles::StageFiles(ObjectStore& store, uint64_t stage)
    : store_(store), root_(fmt::format("{}{}/", kStagesPrefix, stage)) {}

std::string StageFiles::NameKey(std::string_view path) const {
  return root_ + "names/" + EscapePercent(CleanStagePath(path)) + "%";
}

std::optional<StagedFile> StageFiles::ReadName(const std::string& key) const {
  try {
    return Deserialize<StagedFile>(store_.ReadAll(key));
  } catch (const Error&) {
    if (store_.Head(key)) throw;
    return std::nullopt;
  }
}

std::vector<StagedFile> StageFiles::List(std::string_view prefix) const {
  const std::string clean = CleanStagePath(prefix);
  std::vector<StagedFile> files;
  for (const ObjectInfo& name : store_.List(root_ + "names/" + EscapePercent(clean))) {
    std::optional<StagedFile> file = ReadName(name.key);
    if (file && file->path.starts_with(clean)) files.push_back(std::move(*file));
  }
  std::ranges::sort(files, {}, &StagedFile::path);
  return files;
}

std::optional<StagedFile> StageFiles::Find(std::string_view path) const {
  const std::string key = NameKey(path);
  return store_.Head(key) ? ReadName(key) : std::nullopt;
}

void StageFiles::Add(StagedFile about, bool overwrite, FunctionRef<size_t(std::span<char>)> read) const {
  StagedFile file = std::move(about);
  file.path = CleanStagePath(file.path);
  if (file.path.empty() || file.path.ends_with('/'))
    throw Error(errors::kInvalidArgument, "A staged file needs a name");
  file.key = NewKey();

  const std::unique_ptr<Upload> upload = store_.StartUpload(file.key);
  Md5 md5;
  std::string buffer(kUploadBufferBytes, '\0');
  while (const size_t count = read(buffer)) {
    const std::string_view bytes(buffer.data(), count);
    upload->Append(bytes);
    md5.Add(bytes);
    file.bytes += count;
  }
  upload->Finish();
  file.md5 = md5.Hex();
  Name(file, overwrite);
}

std::string StageFiles::NewKey() const { return root_ + "bytes/" + Uuid::Random().ToString(); }

bool StageFiles::Name(const StagedFile& file, bool overwrite) const {
  const std::string key = NameKey(file.path);
  if (!overwrite) {
    if (store_.CreateIfAbsent(key, Serialize(file))) return true;
    store_.Delete(file.key);
    return false;
  }
  const std::optional<StagedFile> replaced = Find(file.path);
  store_.Put(key, Serialize(file));
  if (replaced) store_.Delete(replaced->key);
  return true;
}

void StageFiles::Remove(const StagedFile& file) const {
  const std::optional<StagedFile> current = Find(file.path);
  if (current && current->key == file.key) store_.Delete(NameKey(file.path));
  store_.Delete(file.key);
}

void StageFiles::RemoveAll() const {
  for (const char* folder : {"names/", "bytes/"}) {
    for (const ObjectInfo& object : store_.List(root_ + folder)) store_.Delete(object.key);
  }
}

std::vector<uint64_t> StagesWithFiles(ObjectStore& store) {
  std::vector<uint64_t> stages;
  for (const ObjectInfo& object : store.List(kStagesPrefix)) {
    const std::string_view rest = std::string_view(object.key).substr(kStagesPrefix.size());
    uint64_t stage = 0;
    std::from_chars(rest.begin(), rest.end(), stage);
    if (stage != 0 && (stages.empty() || stages.back() != stage)) stages.push_back(stage);
  }
  return stages;
}

}  // namespace firn
