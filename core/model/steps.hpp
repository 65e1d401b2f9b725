#pragma once

#include <span>

#include "core/model/trial.hpp"

namespace aorta {

struct SteadySteps {
  std::size_t warmup = 0;  // how many steps are left out
  double mean_ms = 0;
};

// The warm-up is the slow steps at the start whose like does not come back. `steps` must not be empty. If it holds
// the steps of `ranks` ranks one rank after another, each has a warm-up of its own.
SteadySteps find_steady_steps(std::span<const double> steps, std::size_t ranks = 1);

// Gives the trial its steady step time, if it printed steps.
void add_steady_step_time(TrialResult& trial);

}  // namespace aorta
