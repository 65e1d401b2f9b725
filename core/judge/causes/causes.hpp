#pragma once

#include "core/judge/causes/attribution.hpp"

namespace aorta {

// Divides the change in a step, or in the whole recording, among the causes that stand out of the noise. `changes` are
// those of the kernels over whole trials.
//
// Under a profiler the GPU may wait for the host, and more work for it then only takes the place of idle time. That can
// hide `unprofiled_change_ns`, which is 0 if it is not known.
Explanation explain_change(const Run& run, const TypicalTime& before, const TypicalTime& after,
                           const std::vector<KernelChange>& changes, double unprofiled_change_ns = 0);

}  // namespace aorta
