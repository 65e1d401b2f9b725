#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

// Adds reasons to doubt all of a run's timings: drift, slow first trials, mixed hardware, cells that only repeat their
// baseline, and a profiler's overhead. Each is a warning, and a caution too if it bears on the objective or a gate.
void add_run_cautions(const Run& run, Judgement& judgement);

}  // namespace aorta
