#include "core/sweep/search/candidates.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace aorta {
namespace {

constexpr std::uint64_t most_combinations_walked = 5'000'000;
constexpr std::size_t tries_in_a_hunt = 600'000;

}  // namespace

CandidateFinder::CandidateFinder(const Space& space, std::span<const ValueScale> scales, std::uint64_t seed)
    : space_(space), scales_(scales), random_(seed), walk_start_(random_() % most_combinations_walked) {
  for (std::size_t at = 0; at < scales.size(); ++at) {
    combinations_ = std::min(combinations_ * scales[at].size(), most_combinations_walked + 1);
    if (scales[at].size() > 1) movable_.push_back(at);
  }
}

// Distinct for distinct points until it overflows; from there on, the odd radix keeps it a fair hash.
std::uint64_t CandidateFinder::key_of(const Point& point) const {
  std::uint64_t key = 0;
  for (const auto at : movable_) key = key * (scales_[at].size() | 1U) + point[at];
  return key;
}

bool CandidateFinder::is_free(const Point& point) const {
  return !taken_.contains(key_of(point)) && (!space_.allows || space_.allows(point));
}

void CandidateFinder::offer(const Point& point, std::vector<Point>& offers) {
  const auto key = key_of(point);
  if (offered_.contains(key) || !is_free(point)) return;
  offered_.insert(key);
  offers.push_back(point);
}

// Most constraints and most failures come from limits on resources, which small values keep to.
void CandidateFinder::scatter(Point& point) {
  const bool small = random_() % 4 == 0;
  for (const auto at : movable_)
    point[at] = small ? scales_[at].smallish(random_) : static_cast<std::uint32_t>(random_() % scales_[at].size());
}

std::vector<Point> CandidateFinder::anywhere(std::size_t wanted, std::size_t tries) {
  std::vector<Point> offers;
  Point point(scales_.size());
  for (; tries > 0 && offers.size() < wanted; --tries) {
    scatter(point);
    offer(point, offers);
  }
  return offers;
}

std::vector<Point> CandidateFinder::near(std::span<const Point> origins, std::size_t changes, std::size_t wanted,
                                         std::size_t tries) {
  std::vector<Point> offers;
  if (origins.empty() || movable_.empty()) return offers;
  Point point;
  for (; tries > 0 && offers.size() < wanted; --tries) {
    point = origins[random_() % origins.size()];
    const auto change = [&] {
      const auto at = movable_[random_() % movable_.size()];
      point[at] = scales_[at].step_from(point[at], random_);
    };
    for (std::size_t made = 0; made < changes; ++made) change();
    while (random_() % 3 == 0) change();
    offer(point, offers);
  }
  return offers;
}

// A stride that shares no factor with the count visits every combination once; a golden one scatters them evenly.
std::optional<Point> CandidateFinder::walk() {
  auto stride = static_cast<std::uint64_t>(static_cast<double>(combinations_) / std::numbers::phi);
  while (std::gcd(stride, combinations_) != 1) ++stride;
  Point point(scales_.size());
  while (walked_ < combinations_) {
    auto rest = static_cast<std::uint32_t>((walk_start_ + stride * walked_++) % combinations_);
    for (const auto at : movable_) {
      point[at] = rest % scales_[at].size();
      rest /= scales_[at].size();
    }
    if (is_free(point)) return point;
  }
  return std::nullopt;
}

std::optional<Point> CandidateFinder::hunt() {
  if (combinations_ <= most_combinations_walked) return walk();
  Point point(scales_.size());
  for (std::size_t tried = 0; tried < tries_in_a_hunt; ++tried) {
    scatter(point);
    if (is_free(point)) return point;
  }
  return std::nullopt;
}

}  // namespace aorta
