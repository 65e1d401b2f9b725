#pragma once

#include "core/judge/attribution.hpp"

namespace aorta {

struct Explanation {
  TimeChange time;
  std::vector<CauseShare> causes;  // largest first
  std::string text;                // "98% of that is ...", or empty
};

// Divides the change in a step, or in the whole recording, among the causes that stand out of the noise. `changes` are
// those of the kernels over whole trials.
Explanation explain_change(const Run& run, const TypicalTime& before, const TypicalTime& after,
                           const std::vector<KernelChange>& changes);

// "gemm, whose calls are slower; its L2 Cache Hit Rate fell from 81% to 40%"
std::string describe_kernel_change(const Run& run, const KernelChange& change);

}  // namespace aorta
