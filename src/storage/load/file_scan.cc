#include "storage/load/file_scan.h"

#include <algorithm>
#include <mutex>

#include "storage/load/file_reader.h"

namespace firn {
namespace {

/// A file that threads take pieces of.
struct OpenFile {
  OpenFile(size_t index, const FileJob& job) : index(index), job(job) {}

  std::unique_ptr<FilePiece> NextPiece() {
    const std::scoped_lock lock(mutex);
    if (ended) return nullptr;
    ended = true;  // Stays so if the reader throws.
    if (!reader) reader = OpenFileReader(job);
    std::unique_ptr<FilePiece> piece = reader->NextPiece();
    ended = piece == nullptr;
    return piece;
  }

  const size_t index;
  const FileJob job;
  std::mutex mutex;
  std::unique_ptr<FileReader> reader;
  bool ended = false;
};

}  // namespace

struct FileScan::State {
  /// The file that `slot` should read from next, if any is left.
  std::shared_ptr<OpenFile> Enter(size_t slot) {
    const std::scoped_lock lock(mutex);
    if (aborting) return nullptr;
    std::shared_ptr<OpenFile>& file = current[slot];
    if (!file && opened < files.size()) {
      file =
          std::make_shared<OpenFile>(opened, FileJob{store, request, files[opened], parameters, piece_bytes});
      ++opened;
    }
    for (size_t step = 1; !file && step < current.size(); ++step)
      file = current[(slot + step) % current.size()];
    if (file) ++reading;
    return file;
  }

  /// The last thread to leave raises the error, so that it is the file's first whatever the timing.
  void Leave(const std::shared_ptr<OpenFile>& file, bool ended) {
    const std::scoped_lock lock(mutex);
    if (ended) std::ranges::replace(current, file, nullptr);
    if (--reading > 0 || !aborting) return;
    for (const FileLoadReport& report : reports) {
      if (report.first_fault) throw ErrorOf(*report.first_fault, files[report.file]);
    }
  }

  /// Returns whether reading goes on.
  bool Record(size_t file, uint64_t rows, uint64_t errors, std::vector<LoadFault> faults) {
    const std::scoped_lock lock(mutex);
    FileLoadReport& report = reports[file];
    report.rows_parsed += rows;
    report.errors += errors;
    if (faults.empty()) return true;
    if (!report.first_fault || faults[0].row < report.first_fault->row) report.first_fault = faults[0];
    if (request.lists_faults) report.faults.append_range(faults);
    aborting = request.options.on_error == OnError::kAbortStatement;
    return !aborting;
  }

  void Read(FilePiece& piece, size_t file, Emit emit) {
    while (std::optional<ParsedRows> rows = piece.Next()) {
      const size_t parsed = rows->batch.rows;
      if (!rows->bad.empty()) rows->batch = rows->batch.Take(rows->bad.GoodRows());
      std::vector<LoadFault> faults;
      for (auto& [row, cause] : rows->bad.causes()) faults.push_back(std::move(cause.fault));
      if (!Record(file, parsed, parsed - rows->batch.rows, std::move(faults))) return;
      if (rows->batch.rows > 0 && !emit(std::move(rows->batch), file)) return;
    }
  }

  ObjectStore& store;
  const FileRequest& request;
  const std::vector<StagedFile>& files;
  const TextParameters& parameters;
  const size_t piece_bytes;

  std::mutex mutex;
  std::vector<std::shared_ptr<OpenFile>> current;  // By slot.
  std::vector<FileLoadReport> reports;
  size_t opened = 0;
  size_t reading = 0;
  bool aborting = false;
};

FileScan::FileScan(ObjectStore& store, const FileRequest& request, const std::vector<StagedFile>& files,
                   const TextParameters& parameters, size_t slots, size_t piece_bytes)
    : state_(new State{store, request, files, parameters, piece_bytes}) {
  state_->current.resize(slots);
  for (uint32_t file = 0; file < files.size(); ++file) state_->reports.push_back({.file = file});
}

FileScan::~FileScan() = default;

bool FileScan::ReadPiece(size_t slot, Emit emit) {
  while (const std::shared_ptr<OpenFile> file = state_->Enter(slot)) {
    bool found = false;
    try {
      if (const std::unique_ptr<FilePiece> piece = file->NextPiece()) {
        state_->Read(*piece, file->index, emit);
        found = true;
      }
    } catch (const BadFile& error) {
      state_->Record(file->index, 0, 0, {FaultOf(error)});
    }
    state_->Leave(file, !found);
    if (found) return true;
  }
  return false;
}

std::vector<FileLoadReport> FileScan::Reports() const { return state_->reports; }

}  // namespace firn
