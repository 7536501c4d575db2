#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/file_format.h"

namespace parquet {
class RowGroupReader;
namespace schema {
class Node;
}
}  // namespace parquet

namespace firn {

/// Puts the columns under one node of a Parquet schema together again, as semi-structured values: a list is
/// an array, and a map or any other group an object. A NULL is left out of a group. For one thread at a time.
class ParquetAssembler {
 public:
  /// `node` is the root or one of its fields. The arguments must outlive this.
  ParquetAssembler(parquet::RowGroupReader& group, const parquet::schema::Node& node,
                   const FileFormat& format);
  ~ParquetAssembler();

  /// Appends the next row's value; nothing if it is NULL.
  void WriteNext(std::string& out);

 private:
  class Leaf;
  struct Part;

  Part Describe(const parquet::schema::Node& node, int definition, int repetition, size_t depth);
  /// If `part` is NULL or empty here, moves its columns past it.
  bool SkipIfAbsent(const Part& part);
  void Write(Part& part, std::string& out);
  void WritePresent(Part& part, std::string& out);
  void WriteMap(Part& entries, std::string& out);
  template <class Visit>
  void ForEachRepeat(const Part& part, const Visit& visit);

  parquet::RowGroupReader& group_;
  const FileFormat& format_;
  std::vector<Leaf> leaves_;
  std::unique_ptr<Part> top_;
};

}  // namespace firn
