#pragma once

#include "core/judge/causes/attribution.hpp"

namespace aorta {

// Divides the change in a step, or in the whole recording, among the causes that stand out of the noise. `changes` are
// those of the kernels over whole trials.
Explanation explain_change(const Run& run, const TypicalTime& before, const TypicalTime& after,
                           const std::vector<KernelChange>& changes);

}  // namespace aorta
