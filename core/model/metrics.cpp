#include "core/model/metrics.hpp"

#include <array>

#include "support/format.hpp"

namespace aorta {
namespace {

constexpr std::array<const char*, 7> metric_role_names{"counter",   "operator",  "other",   "printed",
                                                       "wall_time", "step_time", "gpu_time"};

}  // namespace

const char* role_name(MetricRole role) { return metric_role_names.at(static_cast<std::size_t>(role)); }

MetricInfo metric_info_from_value(const std::string& name, const Value& info) {
  const auto* const known = std::find(metric_role_names.begin(), metric_role_names.end(), info["role"].text());
  const auto role =
      known != metric_role_names.end() ? static_cast<MetricRole>(known - metric_role_names.begin()) : MetricRole::other;
  return {name, info["unit"].text(), info["better"].text(), role};
}

bool Metrics::add(const MetricInfo& metric, Value value) {
  if (!values[metric.name].is_null()) return false;
  values.set(metric.name, std::move(value));
  auto& described = info.member(metric.name);
  described.set("unit", metric.unit);
  described.set("better", metric.better);
  if (metric.role != MetricRole::other) described.set("role", role_name(metric.role));
  return true;
}

void Metrics::add_summary(const std::string& prefix, const Value& summary, Strings& notes) {
  const auto add_or_note = [&](const MetricInfo& metric, const Value& value) {
    if (!add(metric, value))
      append_unique(notes, text_of("the metric '{}' was given twice; the first value stands", metric.name));
  };
  const auto& kernels = summary["kernels"].items();
  if (!kernels.empty() && summary["dispatch_count"].is_number()) {
    add_or_note({prefix + "_kernel_count", "", "lower"}, summary["dispatch_count"]);
  }
  if (!kernels.empty() && summary["gpu_time_ns"].is_number() && summary["untimed_dispatches"].integer() == 0) {
    add_or_note({prefix + "_gpu_time_ms", "ms", "lower", MetricRole::gpu_time}, summary["gpu_time_ns"].number() / 1e6);
    add_or_note({prefix + "_top_kernel_ms", "ms", "lower"}, kernels.front()["total_ns"].number() / 1e6);
    Value::Array top;
    for (std::size_t rank = 0; rank < std::min<std::size_t>(5, kernels.size()); ++rank)
      top.push_back(kernels[rank]["name"]);
    values.set(prefix + "_top_kernels", std::move(top));
  }
  for (const auto& [id, metric] : summary["metrics"].members()) {
    if (!metric["impossible"].boolean())
      add_or_note({id, metric["unit"].text(), metric["better"].text(), MetricRole::counter}, metric["value"]);
  }
  for (const auto& each : summary["operator_totals"].items()) {
    if (each["total_ns"].is_number() && summary["untimed_dispatches"].integer() == 0)
      add_or_note({"operator:" + each["name"].text(), "ms", "lower", MetricRole::operator_time},
                  each["total_ns"].number() / 1e6);
  }
  for (const auto& scalar : summary["scalars"].items()) {
    add_or_note(metric_info_from_value(scalar["name"].text(), scalar), scalar["value"]);
  }
}

}  // namespace aorta
