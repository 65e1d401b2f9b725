#pragma once

#include "core/store/run.hpp"

namespace aorta {

// Cells with awkward names, a failure, and figures missing: what a reporter must not trip over.
Run awkward_run();

}  // namespace aorta
