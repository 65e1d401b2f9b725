#pragma once

#include "core/store/run.hpp"

namespace aorta {

// Sets the trial's sitting, pairing and lanes.
void note_sitting(const Sitting& sitting, const Placement& place, StoredTrial& trial);

// The same for trials of aorta 1.0.0, which stored only whether any round of the run was broken.
void infer_sittings(Run& run);

}  // namespace aorta
