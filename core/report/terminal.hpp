#pragma once

#include "schemas/results/results.hpp"

namespace aorta {

// On a terminal the cautions are printed beside the verdicts, and need not be said twice.
void show_warnings(const Results& results);
void print_as_json(const Results& results);

// ROCm/aorta's lines, with the evidence for each failure.
std::string sweep_summary_text(const Results& results);
// What `aorta compare` prints: the tables, and then the verdicts.
std::string comparison_text(const Results& results, bool by_operator);

}  // namespace aorta
