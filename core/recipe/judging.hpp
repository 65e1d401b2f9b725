#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/recipe/conditions.hpp"

namespace aorta {

struct Gate {
  std::string metric{};           // either this
  std::optional<Regex> kernel{};  // or this
  double limit = 0;               // a fraction if relative; else in the metric's unit, or in ms for kernels
  bool relative = true;
  bool trips_if_inconclusive = false;
  std::string limit_text{};
};

// A gate on the figure itself, and so on the baseline too.
struct Limit : Gate {
  bool is_most = true;
};

// One of a cell's results that must be the same as its baseline's.
struct SameResult {
  static constexpr std::string_view file_prefix = "file:";
  std::string name;                   // of a metric, or "stdout", or a file's after the prefix
  std::optional<double> tolerance{};  // a fraction; without one, what the baseline's own trials differ by

  bool is_text() const { return name == "stdout" || name.starts_with(file_prefix); }
};

// How cells are compared, and which results are a regression.
struct Judging {
  std::optional<std::string> baseline;
  std::optional<std::string> objective;
  std::optional<std::string> second_objective;  // it decides nothing, and gives a Pareto front
  double threshold = 0.02;
  bool equal_params = false;
  double confound_threshold = 1.15;
  std::vector<Gate> gates;
  bool fail_on_regression = false;
  std::vector<Limit> limits;
  std::vector<Condition> requirements;
  std::vector<SameResult> same;
};

// Reads `objective`, `require`, `same`, `compare`, `confound` and `gates` from a recipe's top level.
Judging read_judging(const Node& root);

}  // namespace aorta
