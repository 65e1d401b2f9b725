#pragma once

#include "core/recipe/recipe.hpp"
#include "core/trial/classify/log_scan.hpp"
#include "core/trial/figures/measured_steps.hpp"

// Reads what the recipe's own regular expressions find in the logs.
namespace aorta {

// Adds the recipe's `metrics` that have a regex.
void read_printed_metrics(const Recipe& recipe, const Logs& logs, const std::vector<Regex>& chatter,
                          Findings& findings);

// By its step_time_regex. Empty if what it matched cannot be trusted, and then `findings` says why.
MeasuredSteps read_declared_steps(const Regex& pattern, const Logs& logs, const std::vector<Regex>& chatter,
                                  Findings& findings);

}  // namespace aorta
