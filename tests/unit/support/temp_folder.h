#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "base/uuid.h"

namespace firn {

/// A new empty folder, removed with all that it holds on destruction.
class TempFolder {
 public:
  TempFolder() : path_(testing::TempDir() + "firn-" + Uuid::Random().ToString()) {
    std::filesystem::create_directories(path_);
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace firn
