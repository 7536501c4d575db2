#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <utility>

#include "base/error_codes.h"
#include "catalog/metastore/metastore.h"
#include "storage/object_store.h"

namespace firn {

/// Fails one operation: the one that comes after as many others as it was armed with.
class Fuse {
 public:
  void Arm(int operations) { left_ = operations; }
  void Disarm() { left_ = -1; }
  int blown() const { return blown_; }

  void Pass(const ErrorKind& kind = errors::kIo) {
    if (left_ < 0) return;
    if (left_-- != 0) return;
    ++blown_;
    throw Error(kind, "injected fault");
  }

 private:
  std::atomic<int> left_ = -1;
  std::atomic<int> blown_ = 0;
};

/// A write may fail before it happens, or after.
class FaultyObjectStore final : public ObjectStore {
 public:
  FaultyObjectStore(std::unique_ptr<ObjectStore> real, Fuse& fuse) : real_(std::move(real)), fuse_(fuse) {}

  std::vector<std::string> ReadRanges(std::string_view key, std::span<const ByteRange> ranges) override {
    return Real().ReadRanges(key, ranges);
  }
  std::string ReadAll(std::string_view key) override { return Real().ReadAll(key); }
  void Put(std::string_view key, std::string_view bytes) override {
    Real().Put(key, bytes);
    fuse_.Pass();
  }
  std::unique_ptr<Upload> StartUpload(std::string_view key) override {
    return std::make_unique<WholeUpload>(*this, key);
  }
  bool CreateIfAbsent(std::string_view key, std::string_view bytes) override {
    return Real().CreateIfAbsent(key, bytes);
  }
  std::optional<ObjectInfo> Head(std::string_view key) override { return Real().Head(key); }
  std::vector<ObjectInfo> List(std::string_view prefix) override { return Real().List(prefix); }
  void Delete(std::string_view key) override {
    Real().Delete(key);
    fuse_.Pass();
  }

 private:
  class WholeUpload final : public Upload {
   public:
    WholeUpload(ObjectStore& store, std::string_view key) : store_(store), key_(key) {}
    void Append(std::string_view bytes) override { bytes_ += bytes; }
    void Finish() override { store_.Put(key_, bytes_); }

   private:
    ObjectStore& store_;
    std::string key_;
    std::string bytes_;
  };

  ObjectStore& Real() {
    fuse_.Pass();
    return *real_;
  }

  std::unique_ptr<ObjectStore> real_;
  Fuse& fuse_;
};

/// A write may fail just before it commits, or lose its reply just after.
class FaultyMetastore final : public Metastore {
 public:
  FaultyMetastore(std::unique_ptr<Metastore> real, Fuse& fuse) : real_(std::move(real)), fuse_(fuse) {}

  void Read(FunctionRef<void(KeyValueReader&)> body) override {
    fuse_.Pass();
    real_->Read(body);
  }
  void Write(Durability durability, FunctionRef<void(KeyValueWriter&)> body) override {
    real_->Write(durability, [&](KeyValueWriter& writer) {
      body(writer);
      fuse_.Pass();
    });
    fuse_.Pass(errors::kCommitUnknown);
  }
  bool exclusive() const override { return real_->exclusive(); }

 private:
  std::unique_ptr<Metastore> real_;
  Fuse& fuse_;
};

}  // namespace firn
