#pragma once

#include "core/store/manifest.hpp"
#include "core/sweep/plan.hpp"

namespace aorta {

// A search or a bisection goes on with the cells that it has tried. Throws RunChanged if it could not choose them now.
void add_chosen_cells(SweepPlan& plan, const Manifest& earlier);

// Keeps what earlier sittings have decided, as far as this one asks the same question.
void keep_steering_state(const SweepPlan& plan, const Manifest& earlier, Manifest& manifest);

// What was settled while a cell did not build is open again once it does.
void reopen_stopped_cells(Manifest& manifest);

}  // namespace aorta
