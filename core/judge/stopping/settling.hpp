#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

// When further trials of a cell would tell nothing new.
namespace aorta {

// For each cell, whether it can stop and why. `running` says which have not stopped before. A baseline is settled
// in itself; it has to run as long as its cells do.
std::vector<std::optional<Stop>> settle_cells(const Run& run, const Judgement& judgement,
                                              const std::vector<bool>& running);
// The same where only the best cell is wanted. Cells that were dropped count as running, since they may come back.
std::vector<std::optional<Stop>> race_cells(const Run& run, const Judgement& judgement,
                                            const std::vector<bool>& running);

// Whether more trials could not change any gate of the cell.
bool are_gates_settled(const Run& run, const Judgement& judgement, std::size_t cell);

// In a race, and where the baseline gives no figure to compare with.
bool wants_only_the_best(const Run& run, const Judgement& judgement);

// Why a sweep that steers itself has ended. Nothing for any other, or before its end.
std::optional<SteeringEnd> find_steering_end(const Run& run);

}  // namespace aorta
