#pragma once

#include "core/cli/command.hpp"
#include "core/model/judgement.hpp"
#include "core/store/run.hpp"
#include "core/sweep/plan.hpp"
#include "schemas/results/results.hpp"

namespace aorta {

using ExitStatusOf = std::function<int(const Run&, const Judgement&)>;

using ShowAnswer = std::function<void(const Run&, const Results&, const Strings& report_files)>;

// Checks the plan, runs or resumes it, writes its reports and prints its answer.
int carry_out(SweepPlan plan, const Arguments& arguments, const ExitStatusOf& status_of,
              const ShowAnswer& show_answer = {});

}  // namespace aorta
