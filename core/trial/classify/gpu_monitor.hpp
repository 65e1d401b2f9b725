#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace aorta {

struct GpuReading {
  std::optional<std::int64_t> vram_mib;  // summed over GPUs
  std::optional<std::int64_t> busiest_percent;
};

GpuReading parse_gpu_reading(std::string_view csv);

// Asks amd-smi. If that is missing or refuses, it gives empty readings from then on, and warns if there is an AMD GPU.
class GpuMonitor {
 public:
  GpuReading read();

 private:
  void give_up(std::string_view reason);

  bool usable_ = true;
  bool has_worked_ = false;
  int misses_left_ = 0;
};

}  // namespace aorta
