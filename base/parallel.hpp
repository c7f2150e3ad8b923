#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace gpuready {

// False at the limit on processes, which pods and login nodes have.
bool start_detached(const std::function<void()>& task);

// Runs task(0) to task(count - 1) on at most `threads` threads, and returns when all have ended.
void for_each_parallel(size_t count, size_t threads, const std::function<void(size_t)>& task);

// Runs the tasks, returns after `timeout` at the latest, and says which tasks ended. The others keep their threads,
// so the task must own what it uses.
std::vector<bool> for_each_within(std::chrono::milliseconds timeout, size_t count, size_t threads,
                                  std::function<void(size_t)> task);

// What each task returned, or nothing for those that were still stuck at the deadline.
template <class T>
std::vector<std::optional<T>> gather_within(std::chrono::milliseconds timeout, size_t count, size_t threads,
                                            const std::function<T(size_t)>& task) {
  const auto slots = std::make_shared<std::vector<std::optional<T>>>(count);
  const std::vector<bool> ended =
      for_each_within(timeout, count, threads, [slots, task](size_t index) { (*slots)[index] = task(index); });
  std::vector<std::optional<T>> results(count);
  for (size_t index = 0; index < count; ++index) {
    if (ended[index]) results[index] = std::move((*slots)[index]);
  }
  return results;
}

}  // namespace gpuready
