#include "core/sweep/rounds.hpp"

#include <algorithm>
#include <map>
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

std::vector<std::vector<std::size_t>> by_server(const std::vector<std::size_t>& cells,
                                                const std::function<const Cell&(std::size_t)>& cell_at) {
  std::map<std::string, std::size_t> places;
  std::vector<std::vector<std::size_t>> groups;
  for (const auto cell : cells) {
    const auto [place, is_new] = places.try_emplace(cell_at(cell).server_key(), groups.size());
    (is_new ? groups.emplace_back() : groups[place->second]).push_back(cell);
  }
  return groups;
}

std::vector<std::size_t> sharing_servers(const std::vector<std::size_t>& cells,
                                         const std::function<const Cell&(std::size_t)>& cell_at) {
  std::vector<std::size_t> order;
  for (const auto& group : by_server(cells, cell_at)) order.insert(order.end(), group.begin(), group.end());
  return order;
}

}  // namespace aorta
