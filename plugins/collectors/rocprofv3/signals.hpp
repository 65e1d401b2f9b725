#pragma once

#include <aorta/plugin.hpp>

#include "plugins/collectors/rocprofv3/features.hpp"

namespace aorta::rocprofv3 {

// Sees that a signal ends the command at once, runs the command's own handler, and leaves a recording.
//
// From ROCm 7.0 the profiler wraps the program's handlers in one that deadlocks, so that is turned off. AMD has since
// reworked it (rocm-systems PR 6717). There it works, and turning it off would lose the recording.
void tame_signal_handlers(const sdk::Call& call, const Features& features, const sdk::Launch& launch);

}  // namespace aorta::rocprofv3
