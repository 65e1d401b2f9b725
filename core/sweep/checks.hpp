#pragma once

#include "core/sweep/plan.hpp"
#include "core/trial/collectors.hpp"

// What is refused before the run directory is touched.
namespace aorta {

// That the objective can be one. Which metrics a collector gives is known only once a trial has run.
void check_objective(const SweepPlan& plan, const Collectors& collectors);
void check_requirements(const SweepPlan& plan, const Collectors& collectors);

// That the launcher, the ranks and the executor fit each other and the rest of the recipe.
void check_scaling(SweepPlan& plan, const Collectors& collectors);

// That every command and profiler can be found. A command that `setup` builds is checked after that. What only other
// hosts need to have is checked there.
void check_runnable(SweepPlan& plan, Collectors& collectors);

// Throws if this host can tell that the cell's command will not start.
void require_command(const Cell& cell, const Scaling& scaling);

}  // namespace aorta
