#pragma once

#include "schemas/results/results.hpp"

namespace aorta {

// What a sweep ends with, on one screen: the winner, the ranked table, the causes and the cautions.
std::string answer_text(const Results& results);

// The best cell, and what else holds for the whole run.
std::string lead_text(const Results& results);
// The conclusions that say more than a table does, the cautions and the gates.
std::string verdicts_text(const Results& results, std::size_t most_conclusions, std::size_t most_cautions);

}  // namespace aorta
