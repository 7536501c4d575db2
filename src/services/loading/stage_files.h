#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "data/file_format.h"
#include "storage/object_store.h"

namespace firn {

/// `path` without leading or repeated slashes. Throws errors::kInvalidArgument if it could not name a place
/// within a stage, as with a segment "..".
std::string CleanStagePath(std::string_view path);

/// The files of a stage. Safe to use from any thread.
class StageContents {
 public:
  virtual ~StageContents() = default;

  /// Where StagedFile::key leads.
  virtual ObjectStore& store() const = 0;
  /// Those whose paths start with `prefix`, in order of path.
  virtual std::vector<StagedFile> List(std::string_view prefix) const = 0;
  virtual std::optional<StagedFile> Find(std::string_view path) const = 0;
  /// Leaves alone a newer file at the same path.
  virtual void Remove(const StagedFile& file) const = 0;
};

/// The files of one internal stage. A file's bytes are an object that never changes, and its name is a small
/// object that points to them, so a reader never sees parts of two uploads.
class StageFiles final : public StageContents {
 public:
  /// `stage` is the id of the stage, or of the table or user whose stage it is.
  StageFiles(ObjectStore& store, uint64_t stage);

  ObjectStore& store() const override { return store_; }
  std::vector<StagedFile> List(std::string_view prefix) const override;
  std::optional<StagedFile> Find(std::string_view path) const override;
  void Remove(const StagedFile& file) const override;

  /// Stores what `read` yields until it yields nothing. `about` gives the path, the time and the digest.
  /// Without `overwrite`, a file that is already there stays.
  void Add(StagedFile about, bool overwrite, FunctionRef<size_t(std::span<char>)> read) const;

  /// A key for the bytes of a new file.
  std::string NewKey() const;
  /// Makes stored bytes a file. False, and deletes them, if another has the name and is to stay.
  bool Name(const StagedFile& file, bool overwrite) const;

  void RemoveAll() const;

  /// The object that holds the serialized StagedFile of `path`.
  std::string NameKey(std::string_view path) const;

 private:
  std::optional<StagedFile> ReadName(const std::string& key) const;

  ObjectStore& store_;
  std::string root_;
};

/// The ids of the stages, tables and users that have any staged file.
std::vector<uint64_t> StagesWithFiles(ObjectStore& store);

}  // namespace firn
