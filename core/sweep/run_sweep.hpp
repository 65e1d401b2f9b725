#pragma once

#include "core/store/run_directory.hpp"
#include "core/sweep/plan.hpp"
#include "core/sweep/scheduler.hpp"
#include "core/trial/collectors.hpp"

namespace aorta {

struct SweepOptions {
  bool verbose = false;
  bool detach = false;  // leave Slurm's jobs running, and return
};

// Runs whichever trials the directory still lacks. If it holds a different sweep, that is set aside first.
// Throws Interrupted on Ctrl-C; whatever had finished is stored.
SweepEnd run_sweep(const SweepPlan& plan, Collectors& collectors, RunDirectory& directory, const SweepOptions& options);

}  // namespace aorta
