#pragma once

#include <string>

#include "schemas/results/results.hpp"

// The results document as text for stdout.
namespace aorta {

// ROCm/aorta's "Sweep summary:" lines, each unclean cell followed by why it failed.
std::string sweep_summary_text(const Results& results);
// A row for each cell.
std::string closing_table_text(const Results& results);
// The best cell, the conclusions with their cautions, then gates.
std::string verdicts_text(const Results& results);
// The best cell and the axes that matter, then those two.
std::string answer_text(const Results& results);
// On stderr. Those that are cautions too are left out where the same screen is about to show them.
void show_warnings(const Results& results);

// Every metric and the kernels that changed most, for `aorta compare`.
std::string comparison_text(const Results& results, bool by_operator);

}  // namespace aorta
