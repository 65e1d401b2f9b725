#include "core/trial/classify/out_of_memory.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

#include "support/files.hpp"
#include "support/process.hpp"

namespace aorta {

namespace {

// As PyTorch, the CUDA and HIP runtimes and their libraries, NCCL, XLA, TensorFlow and CuPy print it.
constexpr const char* gpu_memory_pattern =
    R"((?i:cuda|hip)[^\n]{0,80}?(?i:out of memory)|cudaErrorMemoryAllocation|hipError(?:OutOfMemory|MemoryAllocation))"
    R"(|CUDA_ERROR_OUT_OF_MEMORY|(?:CUBLAS|HIPBLAS|CUDNN|CUSPARSE|CUSOLVER)_STATUS_ALLOC_FAILED)"
    R"(|Out of memory while trying to allocate|OOM when allocating tensor[^\n]*GPU)";

// As Python, NumPy, PyTorch, C++, Rust, strerror and Slurm do.
constexpr const char* host_memory_pattern =
    R"(\b(?:_Array)?MemoryError\b|DefaultCPUAllocator: (?:can't allocate|not enough) memory|std::bad_alloc)"
    R"(|memory allocation of \d+ bytes failed|Cannot allocate memory|Detected \d+ oom[-_]kill event)";

std::int64_t count_kills() {
  static const Regex counter(R"(\noom_kill (\d+))");
  const auto text = try_read_file("/proc/vmstat").value_or("");
  const auto match = counter.search(text);
  return match ? parse_integer(match->groups[1].value_or("")).value_or(0) : 0;
}

}  // namespace

MemoryWatch::MemoryWatch()
    : on_gpu_(gpu_memory_pattern), on_host_(host_memory_pattern), killed_("Killed|SIGKILL|signal 9") {}

void MemoryWatch::begin() {
  // Counting before each of many short trials would add to their cost.
  if (counted_at_ && monotonic_seconds() - *counted_at_ < 1) return;
  kills_ = count_kills();
  counted_at_ = monotonic_seconds();
}

std::optional<Evidence> MemoryWatch::find_kill(const Strings& kernel_lines) {
  const auto before = std::exchange(kills_, count_kills());
  const auto line =
      std::ranges::find_if(kernel_lines, [](const std::string& text) { return has_text(text, "ut of memory: Kill"); });
  if (line != kernel_lines.end()) return Evidence{host_memory_detector, *line, "kernel log"};
  if (kills_ > before)
    return Evidence{host_memory_detector, "Linux killed a process for want of memory", "/proc/vmstat"};
  return std::nullopt;
}

std::optional<Evidence> MemoryWatch::find_cause(const Ending& ending, const Logs& logs,
                                                const std::vector<Regex>& chatter, const Strings& kernel_lines) {
  std::optional<LogLine> on_gpu;
  std::optional<LogLine> on_host;
  std::optional<LogLine> killed;

  std::vector searches{search_for_first(on_gpu_, on_gpu), search_for_first(on_host_, on_host),
                       search_for_first(killed_, killed)};
  scan_logs(logs, searches, chatter);
  // Linux counts the kills of the whole host, so one of ours must have died that way.
  if (ending.exit_code == -SIGKILL || ending.exit_code == 128 + SIGKILL || killed) {
    if (auto kill = find_kill(kernel_lines)) return kill;
  }
  if (on_gpu) return Evidence{gpu_memory_detector, on_gpu->text, on_gpu->file, on_gpu->number};
  if (on_host) return Evidence{host_memory_detector, on_host->text, on_host->file, on_host->number};
  return std::nullopt;
}

}  // namespace aorta
