#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

// How much of the objective's variation each axis explains, and which pairs act together: an analysis of variance of
// its logarithm. A search is judged by all its evaluations.
Importance weigh_axes(const Run& run, std::uint32_t objective);

}  // namespace aorta
