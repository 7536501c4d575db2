#pragma once

#include <pthread.h>

#include <functional>
#include <optional>

namespace firn {

/// A thread with a stack deep enough for the most nested statement that the parser accepts, whatever the
/// process's own limit. Joins on destruction. `body` must not throw.
class Thread {
 public:
  explicit Thread(std::function<void()> body);
  Thread(Thread&& other) noexcept;
  Thread& operator=(Thread&& other) noexcept;
  ~Thread() { Join(); }

  void Join();

 private:
  std::optional<pthread_t> handle_;
};

}  // namespace firn
