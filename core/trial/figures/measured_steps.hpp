#pragma once

#include <vector>

#include "core/model/trial.hpp"

namespace aorta {

// The steps of one run of a command, from whichever source.
struct MeasuredSteps {
  static constexpr std::size_t most_listed = 100'000;

  StepDefinition source{};
  // What each step cost: its milliseconds or, if `rate` is set, those of one unit of that rate.
  std::vector<double> costs{};
  std::optional<MetricInfo> rate{};
  std::vector<double> losses{};  // that backward() was called on, if the step clock was asked for them
  std::size_t unlisted = 0;      // beyond the most that are listed
  double unlisted_cost = 0;

  // `count` steps that each cost this much.
  void add(double cost, std::size_t count = 1);
  std::size_t size() const { return costs.size() + unlisted; }
  double total_cost() const;
  // How many there are after the warm-up.
  std::size_t steady_count() const;
};

// Gives `findings` the steps and their mean, or the rate. If `wanted` is not 0, only that many steady ones count.
void add_steps(MeasuredSteps steps, std::size_t wanted, Findings& findings);

}  // namespace aorta
