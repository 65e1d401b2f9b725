#pragma once

#include "core/judge/statistics/estimates.hpp"
#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

// What is asked of a cell's own figures, with no baseline: `require`, and the gates that have `max` or `min`.
// Both hold for each passing trial, since a typical figure would hide the one trial that ran out of bounds.
namespace aorta {

RequirementCheck check_requirements(const Run& run, const StoredCell& cell);
std::vector<GateResult> apply_limits(const Run& run, const StoredCell& cell);

// Whether it breaks either kind.
bool breaks_a_limit(const Run& run, const StoredCell& cell);

// The summed time of the kernels that match, in milliseconds.
Samples kernel_time_samples(const Run& run, const StoredCell& cell, const Regex& pattern);

}  // namespace aorta
