#pragma once

#include <aorta/plugin.hpp>

namespace aorta::rocprofv3 {

// The profiler runs inside the command's process, so its own aborts look like the command's. Throws for those.
void refuse_profilers_abort(const aorta_outcome& outcome);

}  // namespace aorta::rocprofv3
