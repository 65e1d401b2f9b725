#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace aorta {

struct Dimension {
  std::uint32_t size;
  std::vector<double> numbers;  // each value's, in the user's order; empty for unordered choices
};

using Point = std::vector<std::uint32_t>;  // an index into each dimension

struct Space {
  std::vector<Dimension> dimensions;
  std::function<bool(const Point&)> allows;
};

struct Evaluated {
  Point point;
  std::optional<double> cost;  // lower is better, of any sign; nothing if the setting failed
};

// Up to `count` distinct, allowed points that are not among `evaluated`; fewer only when none are left to be found.
// They depend on nothing but the arguments, so that a resumed sweep chooses the same. Every evaluated point must lie
// within the dimensions. A cost that is not finite counts as a failure.
std::vector<Point> suggest_points(const Space& space, const std::vector<Evaluated>& evaluated, std::size_t count,
                                  std::uint64_t seed);

// Some allowed point; nothing if none can be found. That is exact for a space of up to five million combinations, and
// the outcome of about a second's search for a larger one.
std::optional<Point> find_allowed_point(const Space& space);

}  // namespace aorta
