#pragma once

#include "core/store/run.hpp"

namespace aorta {

// Once a run has all its cells and their baselines: decides whether its recordings are compared by their steady steps,
// and if so gives each trial the metrics of one.
void settle_windows(Run& run);

// Whether settle_windows made this metric.
bool is_of_recorded_steps(const Run& run, const MetricInfo& metric);

}  // namespace aorta
