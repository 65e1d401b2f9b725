#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

// A command that stops early with status 0 passes, and looks fast. This notices that from what its trials left: their
// steps, their kernels, and their declared metrics.
namespace aorta {

// How much less work counts as a shortfall.
enum class Strictness {
  any,        // enough to be worth a caution
  flattering  // enough to make this metric look better than it is
};

// Nothing unless clearly more of the cell's trials did less than the rival's trials mostly do. Fewer steps are no
// shortfall if each takes longer, as with a larger batch.
std::optional<Shortfall> find_shortfall(const Run& run, const StoredCell& cell, const StoredCell& rival,
                                        std::uint32_t metric, Strictness strictness);

// The one to hold all others against: the baseline, unless half of the cells do more.
std::size_t cell_with_usual_work(const Run& run);

}  // namespace aorta
