#pragma once

#include "core/store/run.hpp"

namespace aorta {

// One run that holds the cells of both, each of the candidate's facing its counterpart in the baseline: the cell
// of the same name, or the only one. It takes the candidate's gates and threshold.
Run join_runs(const Run& baseline, const std::string& baseline_label, const Run& candidate,
              const std::string& candidate_label);

}  // namespace aorta
