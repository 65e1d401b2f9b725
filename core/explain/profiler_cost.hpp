#pragma once

#include "core/explain/script.hpp"

namespace aorta {

// What the profiler adds to the host's time, estimated from the recording alone.
struct ProfilerCost {
  double operator_ns = 0;  // for each operator
  double frame_ns = 0;
  double launch_ns = 0;
};

ProfilerCost estimate_profiler_cost(const LinkedRank& rank, const CallStacks& stacks, const Delays& delays);

}  // namespace aorta
