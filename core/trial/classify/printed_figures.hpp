#pragma once

#include "core/model/trial.hpp"
#include "core/recipe/recipe.hpp"
#include "core/trial/classify/log_scan.hpp"

namespace aorta {

// Adds the recipe's `metrics` and step times, as the command printed them, to `findings`.
void read_printed_figures(const Recipe& recipe, const Logs& logs, const std::vector<Regex>& chatter,
                          Findings& findings);

// As C, Python, Go and Java print NaN, infinity, and what overflows to it.
bool spells_no_finite_number(std::string_view text);

}  // namespace aorta
