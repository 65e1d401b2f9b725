#pragma once

#include "core/recipe/recipe.hpp"
#include "core/store/layout.hpp"
#include "core/trial/classify/log_scan.hpp"
#include "core/trial/figures/measured_steps.hpp"

// All that a command itself says of its speed and its results, in its logs and its files.
namespace aorta {

// By the recipe's step_time_regex, or else from a log of a known format.
MeasuredSteps read_printed_steps(const Recipe& recipe, const Logs& logs, const std::vector<Regex>& chatter,
                                 Findings& findings);

// Adds the metrics, the outputs and the steps. If the step clock has `timed_steps`, they stand for any printed ones.
void read_figures(const Recipe& recipe, const Logs& logs, const std::vector<Regex>& chatter, const std::string& folder,
                  MeasuredSteps timed_steps, Findings& findings);

// Replaces the figures of a stored trial with those that `recipe` finds. False if its logs were not kept.
bool read_figures_again(const Recipe& recipe, const TrialPaths& paths, TrialResult& trial);

}  // namespace aorta
