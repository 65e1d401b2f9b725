#pragma once

#include "core/model/history.hpp"
#include "schemas/results/results.hpp"

namespace aorta {

// For the terminal.
std::string history_text(const History& history);

// What `aorta history --format json` prints.
Value history_document(const History& history, const Strings& warnings);

// That document inside results of the kind `history`, for the HTML reporter.
Results history_results(const History& history, const Strings& warnings);

}  // namespace aorta
