#pragma once

#include "core/judge/attribution.hpp"
#include "core/judge/comparisons.hpp"

namespace aorta {

// Without its cautions.
Conclusion conclude(const Run& run, std::size_t cell, const Judgement& judgement,
                    const std::vector<KernelChange>& changes, const std::vector<FailureRate>& rates);

// One sentence on all the conclusions; nothing if they are few enough to read at a glance.
std::optional<std::string> overview_of(const std::vector<Conclusion>& all, const MetricInfo& objective);

}  // namespace aorta
