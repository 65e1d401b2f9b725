#pragma once

#include <aorta/plugin.hpp>

namespace aorta::rocprofv3 {

// The profiler runs inside the command's process, so its refusals and aborts look like the command's. Throws for
// those, with its reason.
void refuse_profilers_abort(const aorta_outcome& outcome);

}  // namespace aorta::rocprofv3
