#pragma once

#include <span>

#include "core/judge/comparisons.hpp"

namespace aorta {

// The recipe's gates, and the one that --fail-on-regression stands for. `comparisons` are those of `cell`.
std::vector<GateResult> apply_gates(const Run& run, std::size_t cell, std::optional<std::uint32_t> objective,
                                    std::span<const Comparison> comparisons, const std::vector<FailureRate>& rates);

}  // namespace aorta
