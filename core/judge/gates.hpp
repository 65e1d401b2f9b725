#pragma once

#include <span>

#include "core/judge/comparisons.hpp"

namespace aorta {

// One gate applied to one cell.
struct GateResult {
  std::string name;
  std::size_t cell;
  std::string status;  // "passed", "warned" or "tripped"
  std::string message;
};

// The recipe's gates, and the one that --fail-on-regression stands for. `comparisons` are those of `cell`.
std::vector<GateResult> apply_gates(const Run& run, std::size_t cell, std::span<const Comparison> comparisons,
                                    const std::vector<FailureRate>& rates);

}  // namespace aorta
