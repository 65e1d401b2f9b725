#pragma once

#include <array>
#include <optional>
#include <string>

#include "schemas/results/terms.hpp"

namespace aorta {

// The variables that choose a process's GPUs. HIP reads both, at one level, so they never filter each other.
inline constexpr std::array device_masks{"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"};

// Where a runner's trials run, and what that asks of them.
struct Site {
  Placement placement;
  std::int64_t lanes = 1;        // how many trials run at once
  bool masks_devices = false;    // the command may see only the placement's device
  bool runs_every_pass = false;  // even after one has failed, because other ranks will
};

}  // namespace aorta
