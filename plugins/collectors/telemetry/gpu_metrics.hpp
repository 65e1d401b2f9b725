#pragma once

#include <array>
#include <string_view>

#include "gpu.hpp"

namespace aorta::telemetry {

// Firmware cycles: all of them, and those in which each limit held the clock down. They wrap at 32 bits.
struct Residencies {
  using Limits = std::array<std::uint32_t, 3>;  // a GPU has up to three of a kind

  std::uint32_t cycles = 0;
  Limits prochot{}, power{}, heat{};
};

// What amdgpu's binary file gpu_metrics gives and its text files do not.
struct GpuMetrics {
  Figure energy_j;
  std::optional<std::uint64_t> throttle_bits;  // indep_throttle_status
  std::optional<Residencies> residencies;
};

// Empty for a revision that is not known, since the offsets move from one to the next.
GpuMetrics parse_gpu_metrics(std::string_view bytes);

}  // namespace aorta::telemetry
