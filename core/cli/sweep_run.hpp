#pragma once

#include "core/cli/command.hpp"
#include "core/model/judgement.hpp"
#include "core/store/run.hpp"
#include "core/sweep/plan.hpp"

namespace aorta {

using ExitStatusOf = std::function<int(const Run&, const Judgement&)>;

// Checks the plan, runs or resumes it, writes its reports and prints its answer.
int carry_out(SweepPlan plan, const Arguments& arguments, const ExitStatusOf& status_of);

}  // namespace aorta
