#pragma once

#include "core/model/summary.hpp"
#include "support/value.hpp"

namespace aorta {

inline constexpr const char* wall_time_metric = "wall_time_ms";
inline constexpr const char* step_time_metric = "step_time_ms";

struct Metric {
  MetricInfo info;
  Value value;  // a number; or text that ROCm/aorta lists among the metrics, such as a folder
};

// The figures of one trial.
struct Metrics {
  std::vector<Metric> all;

  // False if the name is taken.
  bool add(const MetricInfo& metric, Value value);
  // A collector's own figures, and those that follow from its kernels. Names that were taken go to `notes`.
  void add_summary(const std::string& prefix, const Summary& summary, Strings& notes);
};

}  // namespace aorta
