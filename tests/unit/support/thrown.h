#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "base/error_codes.h"
#include "base/function_ref.h"

namespace firn {

/// Whether `action` throws an Error of `kind` whose message has `text` in it.
inline testing::AssertionResult Throws(ErrorKind kind, std::string_view text, FunctionRef<void()> action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() == kind.code && std::string_view(error.what()).contains(text)) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "threw " << error.code() << ": " << error.what();
  }
  return testing::AssertionFailure() << "threw nothing";
}

}  // namespace firn
