#pragma once

#include "core/model/facts/findings.hpp"
#include "core/trace/linked_steps.hpp"

namespace aorta {

// The chain of work and host time that decided when the held steps ended, as it was recorded, in order of time.
std::vector<MarkedSpan> find_critical_path(const LinkedRank& rank, const CallStacks& stacks);

}  // namespace aorta
