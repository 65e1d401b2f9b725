#pragma once

#include "core/judge/history/history.hpp"

namespace aorta {

struct PastRuns {
  std::vector<PastRun> runs;
  std::optional<std::string> unreadable_newest;  // a run that is left out, and was written no earlier than the last
};

// The runs and summaries at or below these paths, each once, oldest first. One that cannot be read is a warning.
PastRuns find_past_runs(const Strings& paths, Strings& warnings);

Run open_past_run(const PastRun& run);

}  // namespace aorta
