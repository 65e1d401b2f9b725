#pragma once

#include "core/model/summary.hpp"
#include "support/value.hpp"

namespace aorta {

inline constexpr const char* wall_time_metric = "wall_time_ms";
inline constexpr const char* step_time_metric = "step_time_ms";
inline constexpr const char* steady_step_time_metric = "steady_step_time_ms";

inline constexpr const char* item_rate_metric = "items_per_s";
// What step_time_regex gives, if it captures a rate of something other than steps.
inline constexpr const char* throughput_metric = "throughput";
// Starts the metric of each benchmark in a file of Google Benchmark's or pytest-benchmark's.
inline constexpr std::string_view benchmark_prefix = "benchmark:";
inline constexpr const char* step_gpu_time_metric = "step_gpu_time_ms";

// Whether it is worked out from recorded kernels, and so is too low if some are missing.
bool follows_from_kernels(const MetricInfo& metric);

struct Metric {
  MetricInfo info;
  Value value;  // a number; or text that ROCm/aorta lists among the metrics, such as a folder
};

// The figures of one trial.
struct Metrics {
  std::vector<Metric> all;

  bool has(std::string_view name) const;
  std::optional<double> number(std::string_view name) const;
  // False if the name is taken.
  bool add(const MetricInfo& metric, Value value);
  // A collector's own figures, and those that follow from its kernels. Names that were taken go to `notes`.
  void add_summary(const std::string& prefix, const Summary& summary, Strings& notes);
};

}  // namespace aorta
