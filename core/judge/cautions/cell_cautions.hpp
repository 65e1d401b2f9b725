#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

// Adds what weakens the figures of each cell, and its comparison with its baseline. What holds for every cell alike is
// said once, of the whole run.
void add_cell_cautions(const Run& run, Judgement& judgement);

}  // namespace aorta
