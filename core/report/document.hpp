#pragma once

#include "core/store/run.hpp"

namespace aorta {

// The results document that every reporter gets. docs/run-directory.md lists its keys.
Value build_results(const Run& run);

bool any_gate_tripped(const Value& results);

}  // namespace aorta
