#pragma once

#include "core/judge/statistics.hpp"
#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

// What is asked of a cell's own figures, with no baseline: `require`, and the gates that have `max` or `min`.
// Both hold for each passing trial, since a typical figure would hide the one trial that ran out of bounds.
namespace aorta {

RequirementCheck check_requirements(const Run& run, const StoredCell& cell);
std::vector<GateResult> apply_limits(const Run& run, const StoredCell& cell);

// Why a requirement can never be met. Nothing if no trial has passed, since any metric may be yet to come.
std::optional<std::string> requirement_problem(const Run& run);

// The summed time of the kernels that match, in milliseconds.
Samples kernel_time_samples(const Run& run, const StoredCell& cell, const Regex& pattern);

}  // namespace aorta
