#pragma once

#include <aorta/call.hpp>

#include "gpu.hpp"

namespace aorta::telemetry {

// Numbered as by nvidia-smi. Throws sdk::Unavailable, with the cause, if NVML cannot be loaded or started.
Gpus nvidia_gpus(const sdk::Call& call);

}  // namespace aorta::telemetry
