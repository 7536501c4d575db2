#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

namespace firn {

/// An error number and SQLSTATE, as Snowflake reports them. base/error_codes.h lists the shared ones.
struct ErrorKind {
  int code;
  const char* sql_state;
  bool compilation = false;  ///< The message starts with "SQL compilation error".
};

/// A place in a statement's text. Lines count from 1 and columns from 0, as in Snowflake's messages.
struct SourcePosition {
  uint32_t line = 1;
  uint32_t column = 0;
};

/// Ends a statement. `what()` is the whole text that the user sees.
class Error : public std::exception {
 public:
  Error(ErrorKind kind, std::string detail, std::optional<SourcePosition> position = std::nullopt);

  const char* what() const noexcept override { return message_.c_str(); }
  ErrorKind kind() const { return kind_; }
  int code() const { return kind_.code; }
  const char* sql_state() const { return kind_.sql_state; }
  /// The message without the heading and position that `what()` adds.
  const std::string& detail() const { return detail_; }
  std::optional<SourcePosition> position() const { return position_; }

  /// This error, placed at `position` unless it already has a place.
  Error At(SourcePosition position) const { return {kind_, detail_, position_.value_or(position)}; }

 private:
  ErrorKind kind_;
  std::string detail_;
  std::optional<SourcePosition> position_;
  std::string message_;
};

/// The refusal of a feature that Snowflake has and Firn lacks: "not implemented: <feature>".
Error NotImplemented(std::string_view feature, std::optional<SourcePosition> position = std::nullopt);

/// The exception in flight as an Error; one of another type becomes an internal error.
Error CurrentError();

[[noreturn]] void FailCheck(const char* what, const char* file, int line);

}  // namespace firn

/// Guards against Firn's own bugs, in every build: a failure ends the statement, not the process.
#define FIRN_CHECK(condition) \
  (__builtin_expect(!!(condition), 1) ? void() : ::firn::FailCheck(#condition, __FILE_NAME__, __LINE__))
#define FIRN_UNREACHABLE() ::firn::FailCheck("unreachable", __FILE_NAME__, __LINE__)
