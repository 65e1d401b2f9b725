#pragma once

#include <functional>
#include <vector>

namespace aorta {

using Task = std::function<void()>;

// The cores that this process may use, up to 16: each thread holds buffers and a descriptor.
std::size_t reader_thread_count();

// Starts the tasks in order, and destroys each as soon as it has run, which frees what it holds. The first
// exception stops the rest and is thrown again here.
void run_in_parallel(std::vector<Task> tasks, std::size_t threads = reader_thread_count());

// Calls `read` with each number below `count`, to read one small file each. Thousands of those are mostly waiting, on a
// cold disk or a network, so this uses several threads however few cores there are.
void read_in_parallel(std::size_t count, const std::function<void(std::size_t)>& read);

}  // namespace aorta
