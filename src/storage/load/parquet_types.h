#pragma once

#include <parquet/exception.h>
#include <parquet/schema.h>

#include <string_view>

#include "base/error_codes.h"
#include "storage/load/file_reader.h"

/// The values of other programs' Parquet files, as SQL values.
namespace firn {

BadFile BadParquet(std::string_view reason);

/// Runs `body`, blaming the file for what libparquet and the column decoder find wrong.
template <class Body>
auto Parsing(const Body& body) {
  try {
    return body();
  } catch (const parquet::ParquetException& error) {
    throw BadParquet(error.what());
  } catch (const Error& error) {
    if (error.code() != errors::kCorrupt.code && error.code() != errors::kNumberRange.code) throw;
    throw BadParquet(error.detail());
  }
}

/// How a column's machine values become those of a SQL type.
struct ColumnMeaning {
  enum class Step : uint8_t { kNone, kUnsigned, kBigEndian, kScale, kHalfFloat, kUuid };
  Type type;
  Step step = Step::kNone;
  Int128 factor = 1;  ///< For kScale; for kUnsigned, the modulus.
};

ColumnMeaning MeaningOf(const parquet::ColumnDescriptor& column, bool bytes_are_text);

/// `raw` is as storage/parquet_column.h reads `column`.
Vector DecodeParquetValues(Vector raw, const ColumnMeaning& meaning, const parquet::ColumnDescriptor& column);

}  // namespace firn
