#pragma once

#include <aorta/call.hpp>

#include "gpu.hpp"

namespace aorta::telemetry {

// Those under the option `sysfs`, numbered from `first_number` in the order of ROCm.
Gpus amd_gpus(const sdk::Call& call, std::int32_t first_number);

}  // namespace aorta::telemetry
