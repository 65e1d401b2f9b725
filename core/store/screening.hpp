#pragma once

#include "core/store/run.hpp"

namespace aorta {

// Of many cells, one that did well was partly lucky. So every cell's trials from before the finals go to `screened`,
// and only the finalists stay in `cells`, with figures from their fresh trials alone. Until there are finals, only the
// first cell stays.
void set_screening_aside(Run& run);

// The same for a bisection, whose cells are its two ends, and at last the pair that it found, the good one first.
// Likewise for the original and the result of `aorta explain --try`. Here `screened` keeps every trial.
void set_steps_aside(Run& run);

}  // namespace aorta
