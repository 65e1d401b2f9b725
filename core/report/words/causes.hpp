#pragma once

#include "core/model/facts/causes.hpp"

namespace aorta {

// "98% of that is ...", and the hint of the largest cause. Empty if there are no causes.
std::string describe_causes(const Explanation& explanation, bool with_hint = true);

// "gemm, whose calls are slower; its L2 Cache Hit Rate fell from 81% to 40%"
std::string describe_kernel_change(const AttributedKernel& kernel);

// The same causes, as the results list them.
std::vector<CauseEntry> cause_entries(const Explanation& explanation);

}  // namespace aorta
