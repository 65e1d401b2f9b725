#pragma once

#include <cstdint>
#include <vector>

namespace aorta {

// The order in which `cell_count` cells run in one round. It depends on nothing else, on any platform, so that a
// resumed or replayed sweep keeps its order.
std::vector<std::size_t> round_order(std::size_t cell_count, std::uint64_t seed, std::uint64_t round);

}  // namespace aorta
