#include "support/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "support/process.hpp"

namespace aorta {

std::size_t reader_thread_count() { return static_cast<std::size_t>(std::min(usable_cores(), 16)); }

void run_in_parallel(std::vector<Task> tasks, std::size_t threads) {
  std::atomic<std::size_t> next{0};
  std::mutex mutex;
  std::exception_ptr error;
  const auto work = [&] {
    for (std::size_t index; (index = next++) < tasks.size();) {
      try {
        std::exchange(tasks[index], nullptr)();
      } catch (...) {
        next = tasks.size();
        const std::lock_guard lock(mutex);
        if (!error) error = std::current_exception();
      }
    }
  };
  {
    std::vector<std::jthread> others;
    while (others.size() + 1 < std::min(threads, tasks.size())) others.emplace_back(work);
    work();
  }
  if (error) std::rethrow_exception(error);
}

void read_in_parallel(std::size_t count, const std::function<void(std::size_t)>& read) {
  constexpr std::size_t files_of_a_task = 32;
  constexpr std::size_t threads = 8;
  std::vector<Task> tasks;
  for (std::size_t first = 0; first < count; first += files_of_a_task) {
    tasks.emplace_back([&, first] {
      for (auto at = first; at < std::min(count, first + files_of_a_task); ++at) read(at);
    });
  }
  run_in_parallel(std::move(tasks), threads);
}

}  // namespace aorta
