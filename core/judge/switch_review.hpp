#pragma once

#include "core/model/facts/tried_switches.hpp"
#include "core/store/run.hpp"

namespace aorta {

// Judges the cells of `aorta explain --try` in the order in which they were made. The first is the original, and each
// other has the switches that were kept before it, and one more.
SwitchReview review_switches(const Run& run);

// The untried switch that promises most for the leader. Null if there is none.
const Switch* most_promising_switch(const Run& run, const SwitchReview& review);

}  // namespace aorta
