#pragma once

#include "core/judge/statistics.hpp"
#include "core/store/run.hpp"

namespace aorta {

// Says of each cell whether it can be the best by the objective. The best cell, the Pareto front and races all go by
// this. The judgement must have its comparisons, requirements and gates.
void judge_eligibility(const Run& run, Judgement& judgement);

// The trials that failed or ended in an error, among all.
Incidence unclean_trials(const StoredCell& cell);

}  // namespace aorta
