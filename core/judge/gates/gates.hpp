#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

// The recipe's gates on a regression, and the one that --fail-on-regression stands for. `comparisons` and `failures`
// are those of `cell`. There are none for a cell that has no baseline.
std::vector<GateResult> apply_gates(const Run& run, const StoredCell& cell, std::optional<std::uint32_t> objective,
                                    const CellJudgement& judged);

}  // namespace aorta
