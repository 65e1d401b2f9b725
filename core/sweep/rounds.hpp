#pragma once

#include <cstdint>
#include <vector>
#include "core/recipe/recipe.hpp"

namespace aorta {

// On devices a round stays on one, unless there is only one round, and so no verdict that pairing would protect.
inline bool keeps_rounds_whole(const Recipe& recipe) {
  return !recipe.scaling.devices.empty() && recipe.max_trials() > 1;
}

// The most trials that run on this host at the same time.
std::int64_t trials_at_once(const Recipe& recipe, std::size_t cell_count);

// The order in which `cell_count` cells run in one round. It depends on nothing else, on any platform, so that a
// resumed or replayed sweep keeps its order.
std::vector<std::size_t> round_order(std::size_t cell_count, std::uint64_t seed, std::uint64_t round);

}  // namespace aorta
