#pragma once

#include "core/store/run.hpp"

namespace aorta {

// The metric that best answers "which setting is faster?" in this run.
std::optional<std::uint32_t> headline_metric(const Run& run);

// Reasons to doubt a run's timings: drift, a slow first trial, a profiler's overhead, and cells that only repeat
// their baseline.
Strings find_cautions(const Run& run);

}  // namespace aorta
