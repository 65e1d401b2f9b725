#pragma once

#include "core/judge/comparisons.hpp"

namespace aorta {

Confound judge_confound(const Run& run, std::size_t index, const std::vector<FailureRate>& rates);

}  // namespace aorta
