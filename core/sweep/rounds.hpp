#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/model/cell.hpp"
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

// The cells in groups that can share a server, each where its first cell was. Without servers they are one group.
std::vector<std::vector<std::size_t>> by_server(const std::vector<std::size_t>& cells,
                                                const std::function<const Cell&(std::size_t)>& cell_at);
// The same as one list.
std::vector<std::size_t> sharing_servers(const std::vector<std::size_t>& cells,
                                         const std::function<const Cell&(std::size_t)>& cell_at);

}  // namespace aorta
