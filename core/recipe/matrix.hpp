#pragma once

#include "core/recipe/axes.hpp"
#include "core/recipe/conditions.hpp"

namespace aorta {

// An index into each axis.
using Point = std::vector<std::uint32_t>;

// All the combinations of a recipe's axes, which need not be few enough to list.
class Matrix {
 public:
  explicit Matrix(const Node& root);

  const std::vector<Axis>& axes() const { return axes_; }
  double combinations() const;
  // Whether it meets `only_if`. Throws if a condition cannot be worked out there.
  bool allows(const Point& point) const;
  // Moves to the next combination, the last axis changing fastest. False after the last.
  bool advance(Point& point) const;

  std::string name_at(const Point& point) const;
  Cell cell_at(const Point& point) const;
  // Nothing if the axes do not have these settings, or give no cell of this name.
  std::optional<Point> point_of(const Cell& cell) const;
  std::optional<Point> point_named(const std::string& name) const;

 private:
  bool match_name(std::string_view rest, Point& point) const;

  std::vector<Axis> axes_;
  std::vector<std::vector<Expression::Operand>> operands_;  // each setting, as conditions see it
  std::vector<Condition> conditions_;
  Cell shared_;
  std::string origin_;
};

// For a plan's limit on size.
std::size_t bytes_of(const Cell& cell);
inline constexpr std::size_t most_plan_bytes = 128U << 20U;
[[noreturn]] void refuse_plan_size(const std::string& origin);

}  // namespace aorta
