#include "services/statement_threads.h"

#include <utility>

namespace firn {

StatementThreads::~StatementThreads() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  threads_.clear();
}

void StatementThreads::Start(std::function<void()> job) {
  {
    const std::scoped_lock lock(mutex_);
    if (busy_ + jobs_.size() >= threads_.size() && threads_.size() < limit_) {
      threads_.emplace_back([this] { Work(); });
    }
    jobs_.push_back(std::move(job));
  }
  wake_.notify_one();
}

void StatementThreads::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    ++busy_;
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
    --busy_;
  }
}

}  // namespace firn
