#pragma once

#include "core/recipe/node.hpp"

namespace aorta {

struct SearchSettings {
  std::int64_t evaluations = 0;
  std::int64_t trials = 1;  // in each
};

// What a sweep may decide for itself as it goes.
struct Steering {
  bool until_settled = false;
  bool races = false;
  std::optional<SearchSettings> search;
  std::optional<double> budget_seconds;

  bool is_on() const { return until_settled || budget_seconds; }
};

inline constexpr std::int64_t max_trial_count = 10'000'000;

// Reads `trials`, `max_trials`, `race`, `search` and `budget`. Returns the most trials of a cell in `trials`.
Steering read_steering(const Node& root, std::int64_t& trials);

// Whether `max_trials` would have a meaning.
bool asks_to_settle(const Node& root);

}  // namespace aorta
