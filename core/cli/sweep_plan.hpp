#pragma once

#include <functional>

#include "core/cli/command.hpp"
#include "core/sweep/plan.hpp"

namespace aorta {

Flags sweep_flags();
Flags baseline_flags();

// The recipe file with the flags applied, checked and expanded into cells.
// `adapt` may change the recipe before the flags do.
SweepPlan plan_from_arguments(const Arguments& arguments, const std::function<void(Node&)>& adapt = {});

}  // namespace aorta
