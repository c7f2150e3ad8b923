#include "base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

#include "base/deadline.hpp"

namespace gpuready {

bool start_detached(const std::function<void()>& task) {
  // glibc's pthread_detach reads the thread's stack, which a thread that ends just then has freed (its bug 19951).
  static std::mutex detaching;
  const auto run_and_outlast_detaching = [task] {
    task();
    const std::scoped_lock detached(detaching);
  };
  try {
    const std::scoped_lock lock(detaching);
    std::thread(run_and_outlast_detaching).detach();
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

void for_each_parallel(size_t count, size_t threads, const std::function<void(size_t)>& task) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) task(index);
  };
  std::vector<std::thread> helpers;
  for (size_t i = 1; i < std::min(count, threads); ++i) {
    try {
      helpers.emplace_back(work);
    } catch (const std::system_error&) {
      break;  // At the limit of a pod or login node, the threads that did start do all the work.
    }
  }
  work();
  for (std::thread& helper : helpers) helper.join();
}

std::vector<bool> for_each_within(std::chrono::milliseconds timeout, size_t count, size_t threads,
                                  std::function<void(size_t)> task) {
  struct Progress {
    std::function<void(size_t)> task;
    std::vector<bool> ended;
    size_t remaining = 0;
    std::mutex mutex;
    std::condition_variable all_ended;
  };
  const auto progress = std::make_shared<Progress>();
  progress->task = std::move(task);
  progress->ended.resize(count);
  progress->remaining = count;
  const auto run_all = [progress, count, threads, caller = std::this_thread::get_id()] {
    for_each_parallel(count, threads, [&](size_t index) {
      if (std::this_thread::get_id() != caller) leave_thread_unwatched();
      progress->task(index);
      const std::scoped_lock lock(progress->mutex);
      progress->ended[index] = true;
      if (--progress->remaining == 0) progress->all_ended.notify_one();
    });
  };
  if (!start_detached(run_all)) run_all();
  std::unique_lock lock(progress->mutex);
  progress->all_ended.wait_for(lock, timeout, [&] { return progress->remaining == 0; });
  return progress->ended;
}

}  // namespace gpuready
