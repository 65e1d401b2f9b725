#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

// By typical values, among the cells that meet the requirements and fail no more than any other. Nothing unless the run
// has two objectives.
std::optional<ParetoFront> find_pareto_front(const Run& run, const Judgement& judgement);

}  // namespace aorta
