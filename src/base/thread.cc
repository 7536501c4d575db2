#include "base/thread.h"

#include <memory>
#include <utility>

#include "base/error_codes.h"

namespace firn {
namespace {

// Address space only: pages are committed as they are touched.
constexpr size_t kStackBytes = size_t{64} << 20;

using Body = std::function<void()>;

void* Run(void* argument) {
  const std::unique_ptr<Body> body(static_cast<Body*>(argument));
  (*body)();
  return nullptr;
}

}  // namespace

Thread::Thread(std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  auto* owned = new Body(std::move(body));
  pthread_t handle{};
  const int failure = pthread_create(&handle, &attributes, Run, owned);
  pthread_attr_destroy(&attributes);
  if (failure != 0) {
    delete owned;
    throw Error(errors::kOutOfMemory, "The system refused to start another thread.");
  }
  handle_ = handle;
}

Thread::Thread(Thread&& other) noexcept : handle_(std::exchange(other.handle_, std::nullopt)) {}

Thread& Thread::operator=(Thread&& other) noexcept {
  std::swap(handle_, other.handle_);
  return *this;
}

void Thread::Join() {
  if (const auto handle = std::exchange(handle_, std::nullopt)) pthread_join(*handle, nullptr);
}

}  // namespace firn
