#pragma once

#include <aorta/plugin.hpp>

#include "schemas/results/results.hpp"

namespace aorta {

// The results as the built-in reporters see them.

Results read_outline(const sdk::Report& report);

// Leaves out the cells that a search only tried, which come last.
void keep_judged_cells(Results& results);

// Goes through the whole document, holding one entry at a time: each cell with its kernels, then each comparison.
void visit_results(const sdk::Report& report, const LongList<CellResult>::Take& on_cell,
                   const LongList<ComparisonRow>::Take& on_comparison = {});

// In pieces of the whole document's text.
std::function<std::string_view()> text_of_results(const sdk::Report& report);

}  // namespace aorta
