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

// The same, where the length of the warm-up is known.
SteadySteps without_warmup(std::span<const double> steps, std::size_t warmup);

// For --steps: how many of the steps so far to leave out, whether or not they look slow.
std::size_t warmup_before_counting(std::span<const double> steps);

// Gives the trial its steady step time, and its items a second, if it has steps.
void add_steady_step_time(TrialResult& trial);

}  // namespace aorta
