#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <unordered_set>
#include <vector>

#include "core/sweep/search/suggest.hpp"
#include "core/sweep/search/value_scale.hpp"

namespace aorta {

// Finds allowed points that are not taken, without listing the space. Effort is counted in tries and never in time,
// which would not repeat. The space and the scales must outlive it, and no dimension may be empty.
class CandidateFinder {
 public:
  CandidateFinder(const Space& space, std::span<const ValueScale> scales, std::uint64_t seed);

  void take(const Point& point) { taken_.insert(key_of(point)); }
  // Until this is called, `anywhere` and `near` offer no point twice.
  void forget_offers() { offered_.clear(); }

  std::vector<Point> anywhere(std::size_t wanted, std::size_t tries);
  // Each differs from one of `origins` in `changes` dimensions, or sometimes in more, which constraints may demand.
  std::vector<Point> near(std::span<const Point> origins, std::size_t changes, std::size_t wanted, std::size_t tries);
  // The slow last resort. Nothing means that a space of a few million has no point left.
  std::optional<Point> hunt();

 private:
  std::uint64_t key_of(const Point& point) const;
  bool is_free(const Point& point) const;
  void offer(const Point& point, std::vector<Point>& offers);
  void scatter(Point& point);
  std::optional<Point> walk();

  const Space& space_;
  std::span<const ValueScale> scales_;
  std::vector<std::size_t> movable_;  // the dimensions with more than one value
  std::mt19937_64 random_;
  std::unordered_set<std::uint64_t> taken_;
  std::unordered_set<std::uint64_t> offered_;
  std::uint64_t combinations_ = 1;  // or just too many to walk
  std::uint64_t walk_start_;
  std::uint64_t walked_ = 0;
};

}  // namespace aorta
