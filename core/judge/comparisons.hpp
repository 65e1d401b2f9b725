#pragma once

#include <string>
#include <vector>

#include "core/judge/statistics.hpp"
#include "core/store/run.hpp"

namespace aorta {

enum class Verdict { inconclusive, same, better, worse };
const char* verdict_name(Verdict verdict);

// One cell against its baseline, on one figure.
struct Comparison {
  enum class Kind {
    metric,
    kernel,
    kernel_gate,  // the summed time of the kernels that a gate's pattern matches
  };

  std::size_t cell;
  Kind kind;
  std::uint32_t id;  // of the metric, kernel or gate
  Estimate estimate;
  bool significant = false;  // after the correction
  Verdict verdict = Verdict::inconclusive;
  std::optional<std::size_t> more_trials{};
};

// Every cell against its baseline on every metric and kernel, with one correction over all of them. Ordered by cell.
std::vector<Comparison> compare_cells(const Run& run);

// "lower", "higher", or empty if the metric does not say.
std::string_view better_direction(const Run& run, const Comparison& comparison);
Samples metric_samples(const StoredCell& cell, std::uint32_t metric);

struct FailureRate {
  std::size_t failed = 0;
  std::size_t valid = 0;    // passed or failed; errors say nothing about the bug
  std::optional<double> p;  // that it equals the baseline's; none if neither ever failed
  bool significant = false;
  double rate() const { return valid > 0 ? static_cast<double>(failed) / static_cast<double>(valid) : 0; }
};
// One for each cell.
std::vector<FailureRate> compare_failure_rates(const Run& run);

}  // namespace aorta
