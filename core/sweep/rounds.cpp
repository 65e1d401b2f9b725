#include "core/sweep/rounds.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace aorta {
namespace {

// SplitMix64 (Steele, Lea and Flood, 2014). std::shuffle differs between standard libraries.
std::uint64_t next_random(std::uint64_t& state) {
  std::uint64_t value = state += 0x9E3779B97F4A7C15U;
  value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9U;
  value = (value ^ (value >> 27U)) * 0x94D049BB133111EBU;
  return value ^ (value >> 31U);
}

}  // namespace

std::int64_t trials_at_once(const Recipe& recipe, std::size_t cell_count) {
  const auto spread = recipe.interleaved && !keeps_rounds_whole(recipe) ? static_cast<std::int64_t>(cell_count) : 1;
  return std::min(recipe.scaling.lanes(), spread * recipe.max_trials());
}

std::vector<std::size_t> round_order(std::size_t cell_count, std::uint64_t seed, std::uint64_t round) {
  std::uint64_t state = next_random(seed) ^ (round * 0xD1342543DE82EF95U);
  std::vector<std::size_t> order(cell_count);
  std::iota(order.begin(), order.end(), 0);
  for (auto left = cell_count; left > 1; --left) std::swap(order[left - 1], order[next_random(state) % left]);
  return order;
}

}  // namespace aorta
