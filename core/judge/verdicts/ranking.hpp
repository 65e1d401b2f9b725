#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

// A cell's label and its rank. They are worked out here only: the results carry them, and reports just show them.
namespace aorta {

// False if there is no objective, in a bisection, and where cells have several baselines and so do different work.
bool have_a_common_order(const Run& run, const Judgement& judgement);

// The best cell comes first, then the others that could have won, then those with a flaw, each by the objective. Cells
// with no figure come last.
void rank_cells(const Run& run, Judgement& judgement);

// That a cell fails more often matters most, then that it breaks a requirement, and only then how fast it is.
std::optional<Label> label_of_cell(const StoredCell& cell, const CellJudgement& judged);

Label label_of_comparison(const Comparison& comparison, Direction better);

}  // namespace aorta
