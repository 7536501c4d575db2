#include "storage/unload/unloader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error_codes.h"
#include "base/uuid.h"
#include "storage/s3/s3_store.h"
#include "storage/unload/format_writer.h"

namespace firn {
namespace {

constexpr ErrorKind kSingleFileTooLarge{100171, "22000"};
/// For each thread. Past this, a partition may have several small files.
constexpr size_t kMaxOpenFiles = 64;

std::string FolderOfPartition(const Vector& partitions, size_t row) {
  if (partitions.IsNull(row)) return "__NULL__/";
  std::string_view name = partitions.StringAt(row).view();
  while (name.starts_with('/')) name.remove_prefix(1);
  while (name.ends_with('/')) name.remove_suffix(1);
  return name.empty() ? "" : std::string(name) + '/';
}

}  // namespace

struct Unloader::OpenFile {
  UnloadedFile about;
  std::shared_ptr<FileSink> sink;
  std::unique_ptr<FormatWriter> writer;
};

Unloader::Unloader(ObjectStore& store, const UnloadRequest& request, std::vector<PartitionColumn> columns,
                   const TextParameters& parameters, size_t rank, size_t slots)
    : request_(request),
      external_(request.external ? OpenExternalStore(*request.external) : nullptr),
      store_(external_ ? *external_ : store),
      columns_(std::move(columns)),
      parameters_(parameters),
      rank_(rank),
      slots_(slots) {
  if (request.partitioned) columns_.pop_back();
}

Unloader::~Unloader() = default;

void Unloader::Append(const Batch& batch, size_t slot) {
  if (!request_.partitioned) return AppendTo("", batch, slots_[slot]);
  std::map<std::string, std::vector<uint32_t>> folders;
  for (uint32_t row = 0; row < batch.rows; ++row)
    folders[FolderOfPartition(batch.columns.back(), row)].push_back(row);
  Batch data = batch;
  data.columns.pop_back();
  for (const auto& [folder, rows] : folders) AppendTo(folder, data.Take(rows), slots_[slot]);
}

void Unloader::AppendTo(const std::string& folder, Batch rows, Slot& slot) {
  for (;;) {
    if (!slot.open.contains(folder)) {
      if (slot.open.size() == kMaxOpenFiles) Close(slot.open.begin()->first, slot);
      slot.open.emplace(folder, Open(folder));
    }
    OpenFile& file = *slot.open[folder];
    const size_t taken = file.writer->Append(rows);
    file.sink->Send();
    file.about.rows += taken;
    if (taken == rows.rows) return;
    if (request_.single) {
      throw Error(kSingleFileTooLarge, fmt::format("Max file size ({}) exceeded for unload single file mode. "
                                                   "Raise MAX_FILE_SIZE, or leave out SINGLE.",
                                                   request_.max_file_bytes));
    }
    rows = rows.Slice(taken, rows.rows - taken);
    Close(folder, slot);
  }
}

std::unique_ptr<Unloader::OpenFile> Unloader::Open(const std::string& folder) {
  auto file = std::make_unique<OpenFile>();
  const std::string numbers = request_.single ? "" : fmt::format("_{}_0_{}", rank_, opened_++);
  const std::string path = request_.folder + folder + request_.stem + numbers + request_.suffix;
  CheckObjectKey(path);  // A partition's name must not lead out of the stage.
  file->about = {.key = external_ ? path : request_.key_prefix + Uuid::Random().ToString(), .path = path};
  file->sink = std::make_shared<FileSink>(store_.StartUpload(file->about.key));
  const UnloadJob job{request_, columns_, parameters_, file->sink};
  file->writer = request_.format.type == FileType::kParquet ? OpenParquetWriter(job) : OpenTextWriter(job);
  return file;
}

void Unloader::Close(const std::string& folder, Slot& slot) {
  const std::unique_ptr<OpenFile> file = std::move(slot.open.extract(folder).mapped());
  file->about.plain_bytes = file->writer->Finish();
  file->about.md5 = file->sink->Finish();
  file->about.bytes = file->sink->size();
  slot.finished.push_back(std::move(file->about));
}

std::vector<UnloadedFile> Unloader::Finish() {
  std::vector<UnloadedFile> files;
  for (Slot& slot : slots_) {
    while (!slot.open.empty()) Close(slot.open.begin()->first, slot);
    files.append_range(slot.finished);
  }
  return files;
}

}  // namespace firn
