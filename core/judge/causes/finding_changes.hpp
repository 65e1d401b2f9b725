#pragma once

#include "core/model/facts/conclusions.hpp"
#include "core/store/run.hpp"

namespace aorta {

// None if either cell has no estimate, or if their steps cannot be compared.
std::optional<UnprofiledSteps> unprofiled_steps(const Run& run, const StoredCell& baseline, const StoredCell& cell);

// Sets two cells' diagnoses side by side: the findings that appeared, grew or went, and the module and the operator
// that have a change in kernel time. The conclusion must have its unprofiled steps already.
void compare_diagnoses(const Run& run, const StoredCell& baseline, const StoredCell& cell, Conclusion& conclusion);

}  // namespace aorta
