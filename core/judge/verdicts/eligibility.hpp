#pragma once

#include "core/judge/statistics/estimates.hpp"
#include "core/store/run.hpp"

namespace aorta {

// Says of each cell whether it can be the best by the objective. The best cell, the Pareto front and races all go by
// this. The judgement must have its comparisons, requirements and gates.
void judge_eligibility(const Run& run, Judgement& judgement);

// The same for a cell that a search has only screened, with a trial or two. One failure may be chance.
bool may_reach_the_finals(const Run& run, const StoredCell& cell, std::uint32_t metric);

// The trials that failed or ended in an error, among all.
Incidence unclean_trials(const StoredCell& cell);

}  // namespace aorta
