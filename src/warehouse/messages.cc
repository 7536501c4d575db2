#include "warehouse/messages.h"

#include <mutex>
#include <set>

namespace firn {

ErrorReport ErrorReport::Of(const Error& error) {
  return {error.code(), error.sql_state(), error.kind().compilation, error.detail()};
}

Error ErrorReport::ToError() const {
  // An ErrorKind only points at its SQLSTATE, and there are few.
  static std::mutex mutex;
  static std::set<std::string> states;
  const std::scoped_lock lock(mutex);
  return {{code, states.insert(sql_state).first->c_str(), compilation}, detail};
}

}  // namespace firn
