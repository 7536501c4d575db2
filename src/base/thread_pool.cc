#include "base/thread_pool.h"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#include "base/thread.h"

namespace firn {
namespace {

struct Job {
  FunctionRef<void(size_t, size_t)> task;
  size_t count;
  size_t next = 0;
  size_t running = 0;
  std::exception_ptr failure;
  std::condition_variable finished;
};

}  // namespace

struct ThreadPool::State {
  std::mutex mutex;
  std::condition_variable work_arrived;
  std::vector<Job*> open_jobs;  // Those with tasks left to start.
  size_t turn = 0;
  bool stopping = false;
  std::vector<Thread> threads;

  void RunNextTask(Job& job, size_t slot, std::unique_lock<std::mutex>& lock) {
    const size_t index = job.next++;
    if (job.next == job.count) std::erase(open_jobs, &job);
    ++job.running;
    lock.unlock();
    std::exception_ptr failure;
    try {
      job.task(index, slot);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure && !job.failure) {
      job.failure = failure;
      job.next = job.count;
      std::erase(open_jobs, &job);
    }
    if (--job.running == 0 && job.next == job.count) job.finished.notify_one();
  }

  void Work(size_t slot) {
    std::unique_lock lock(mutex);
    while (true) {
      work_arrived.wait(lock, [&] { return stopping || !open_jobs.empty(); });
      if (stopping) return;
      RunNextTask(*open_jobs[turn++ % open_jobs.size()], slot, lock);
    }
  }
};

ThreadPool::ThreadPool(size_t concurrency) : state_(std::make_unique<State>()) {
  for (size_t slot = 1; slot < concurrency; ++slot) {
    state_->threads.emplace_back([state = state_.get(), slot] { state->Work(slot); });
  }
}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(state_->mutex);
    state_->stopping = true;
  }
  state_->work_arrived.notify_all();
  state_->threads.clear();
}

size_t ThreadPool::concurrency() const { return state_->threads.size() + 1; }

void ThreadPool::ParallelFor(size_t count, FunctionRef<void(size_t, size_t)> task) {
  if (count <= 1) {
    if (count == 1) task(0, 0);
    return;
  }
  Job job{.task = task, .count = count};
  std::unique_lock lock(state_->mutex);
  state_->open_jobs.push_back(&job);
  state_->work_arrived.notify_all();
  while (job.next < job.count) state_->RunNextTask(job, 0, lock);
  job.finished.wait(lock, [&] { return job.running == 0; });
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace firn
