#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

// Nothing if there is only one cell, if cells have several baselines, if none gave the objective, or of two single
// recordings.
std::optional<Best> find_best(const Run& run, const Judgement& judgement);

}  // namespace aorta
