#pragma once

#include "core/recipe/node.hpp"
#include "core/recipe/switches.hpp"
#include "support/variables.hpp"

namespace aorta {

struct SearchSettings {
  std::int64_t evaluations = 0;
  std::int64_t trials = 1;  // in each
};

// The ends of a bisection: two commits, or two sets of variables.
struct BisectSettings {
  std::string good;
  std::string bad;
  Variables good_env;
  Variables bad_env;
  std::optional<std::string> cell;
  bool has_own_cap = false;

  bool is_of_commits() const { return !good.empty(); }
};

// What a sweep may decide for itself as it goes.
struct Steering {
  bool until_settled = false;
  bool races = false;
  std::optional<SearchSettings> search;
  std::optional<double> budget_seconds;
  std::optional<BisectSettings> bisect;
  std::optional<std::vector<Switch>> switches;  // to choose from, under `aorta explain --try`
  bool is_capped_by_trials = false;             // and not by max_trials

  // As it goes, so that a run has cells that its recipe does not list.
  bool chooses_cells() const { return search || bisect || switches; }
  bool is_on() const { return until_settled || budget_seconds || switches; }
};

inline constexpr std::int64_t max_trial_count = 10'000'000;

// Reads `trials`, `max_trials`, `race`, `search` and `budget`. Returns the most trials of a cell in `trials`.
Steering read_steering(const Node& root, std::int64_t& trials);

// "90", "90s", "30m", "1.5h", "1h30m"
double read_seconds(const Node& node);

// Whether `max_trials` would have a meaning.
bool asks_to_settle(const Node& root);

}  // namespace aorta
