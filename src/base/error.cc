#include "base/error.h"

#include <fmt/format.h>

#include <new>
#include <utility>

#include "base/error_codes.h"

namespace firn {
namespace {

std::string Compose(ErrorKind kind, const std::string& detail, std::optional<SourcePosition> at) {
  if (!kind.compilation) return detail;
  if (!at) return "SQL compilation error:\n" + detail;
  if (kind.code == errors::kSyntax.code) {
    return fmt::format("SQL compilation error:\nsyntax error line {} at position {} {}", at->line, at->column,
                       detail);
  }
  return fmt::format("SQL compilation error: error line {} at position {}\n{}", at->line, at->column, detail);
}

}  // namespace

Error::Error(ErrorKind kind, std::string detail, std::optional<SourcePosition> position)
    : kind_(kind),
      detail_(std::move(detail)),
      position_(position),
      message_(Compose(kind, detail_, position)) {}

Error NotImplemented(std::string_view feature, std::optional<SourcePosition> position) {
  return {errors::kNotImplemented, fmt::format("not implemented: {}", feature), position};
}

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {errors::kOutOfMemory, "The machine is out of memory."};
  } catch (const std::exception& error) {
    return {errors::kInternal, fmt::format("internal error: {}", error.what())};
  } catch (...) {
    return {errors::kInternal, "internal error: unknown exception"};
  }
}

void FailCheck(const char* what, const char* file, int line) {
  throw Error(errors::kInternal, fmt::format("internal error: check `{}` failed at {}:{}", what, file, line));
}

}  // namespace firn
