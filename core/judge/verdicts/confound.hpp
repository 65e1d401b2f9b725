#pragma once

#include "core/judge/verdicts/comparisons.hpp"

namespace aorta {

Confound judge_confound(const Run& run, const StoredCell& cell, const FailureRate& failures);

}  // namespace aorta
