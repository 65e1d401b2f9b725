#pragma once

#include <string>

#include "support/text.hpp"
#include "support/value.hpp"

namespace aorta {

inline constexpr const char* wall_time_metric = "wall_time_ms";
inline constexpr const char* step_time_metric = "step_time_ms";

// In rising order of how well a metric answers "which setting is faster?".
enum class MetricRole { counter, operator_time, other, printed, wall_time, step_time, gpu_time };

struct MetricInfo {
  std::string name;
  std::string unit;
  std::string better;  // "lower", "higher", or empty
  MetricRole role = MetricRole::other;
};

const char* role_name(MetricRole role);
MetricInfo metric_info_from_value(const std::string& name, const Value& info);

// The figures of one trial.
struct Metrics {
  Value values = Value::Object();
  Value info = Value::Object();  // for those that are numbers

  // False if the name is taken.
  bool add(const MetricInfo& metric, Value value);
  // A collector's own figures, and those that follow from its kernels. Names that were taken go to `notes`.
  void add_summary(const std::string& prefix, const Value& summary, Strings& notes);
};

}  // namespace aorta
