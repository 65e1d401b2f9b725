#pragma once

#include "core/model/history.hpp"
#include "core/store/summary_file.hpp"

namespace aorta {

struct PastRun {
  std::string name;
  std::string path;  // of its folder, or of its summary
  RunDigest digest;
};

// `runs` are in order of time, and `objective` is one of the newest's metrics. The changes are yet to be explained.
History judge_history(const std::vector<PastRun>& runs, const MetricInfo& objective, double threshold);

// Adds the causes, what else differs, and how to bisect it, from the runs on its two sides.
void explain_lasting_change(const std::vector<PastRun>& runs, Run before, Run after, LastingChange& change);

}  // namespace aorta
