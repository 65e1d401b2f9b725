#pragma once

#include "core/judge/history.hpp"

namespace aorta {

// The runs and summaries at or below these paths, each once, oldest first. One that cannot be read is a warning.
std::vector<PastRun> find_past_runs(const Strings& paths, Strings& warnings);

Run open_past_run(const PastRun& run);

}  // namespace aorta
