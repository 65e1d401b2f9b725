#pragma once

#include "core/sweep/plan.hpp"
#include "core/trial/collectors.hpp"

namespace aorta {

// ROCm/aorta's dry-run lines, and under each cell the exact command of its first trial. It writes nothing.
void print_dry_run(const SweepPlan& plan, Collectors& collectors);

}  // namespace aorta
