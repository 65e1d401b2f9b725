#pragma once

#include "core/recipe/recipe.hpp"
#include "core/trial/classify/log_scan.hpp"
#include "core/trial/figures/measured_steps.hpp"

// Reads logs of the formats in logs.toml, for programs whose users have declared nothing.
namespace aorta {

// Empty if the logs are of no known format.
MeasuredSteps recognise_steps(const Logs& logs, const std::vector<Regex>& chatter);

// Adds the loss as an output, and its last value as a metric.
void recognise_loss(const Recipe& recipe, const Logs& logs, const std::vector<Regex>& chatter, Findings& findings);

// The names of the formats that give steps. Throws if a file of formats is faulty.
Strings known_step_formats();

}  // namespace aorta
