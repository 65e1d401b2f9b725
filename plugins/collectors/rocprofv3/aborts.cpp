#include "plugins/collectors/rocprofv3/aborts.hpp"

#include <fcntl.h>

#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta::rocprofv3 {

void refuse_profilers_abort(const aorta_outcome& outcome) {
  if (outcome.exit_code == 0 || !AORTA_HAS(&outcome, aorta_outcome, stderr_path) ||
      !is_regular_file(outcome.stderr_path))
    return;
  const auto log = open_file(outcome.stderr_path, O_RDONLY);
  const auto size = open_file_size(log.get());
  std::string tail(std::min<std::uint64_t>(size, 1U << 20U), '\0');
  read_at(log.get(), tail.data(), tail.size(), size - tail.size(), outcome.stderr_path);

  // The texts of ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED and _EXCEEDS_HW_LIMIT.
  for (const auto& [status, advice] :
       {std::pair(
            "outside of valid rocprofiler configuration period",
            "The command loads a second rocprofiler-sdk, as PyTorch's ROCm wheels do. Use --collect torch, or set "
            "ROCPROF_BIN to the rocprofv3 that came with those wheels."),
        {"Request exceeds the capabilities of the hardware to collect", "Ask for fewer counters."}}) {
    if (has_text(tail, status))
      throw sdk::Invalid(text_of("the profiler aborted, not the workload ('{}'). {}", status, advice));
  }
}

}  // namespace aorta::rocprofv3
