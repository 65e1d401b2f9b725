#include "core/model/metrics.hpp"

#include "support/format.hpp"
#include "support/kernel_labels.hpp"

namespace aorta {

bool Metrics::add(const MetricInfo& metric, Value value) {
  if (std::ranges::any_of(all, [&](const Metric& each) { return each.info.name == metric.name; })) return false;
  all.push_back({metric, std::move(value)});
  return true;
}

void Metrics::add_summary(const std::string& prefix, const Summary& summary, Strings& notes) {
  const auto add_or_note = [&](const MetricInfo& metric, const Value& value) {
    if (!add(metric, value))
      append_unique(notes, text_of("the metric '{}' was given twice; the first value stands", metric.name));
  };
  const auto milliseconds = [](std::optional<std::int64_t> ns) { return static_cast<double>(ns.value_or(0)) / 1e6; };
  const auto& kernels = summary.kernels;
  if (!kernels.empty() && summary.dispatch_count)
    add_or_note({prefix + "_kernel_count", "", Direction::lower}, summary.dispatch_count);
  if (!kernels.empty() && summary.is_timed()) {
    add_or_note({prefix + "_gpu_time_ms", "ms", Direction::lower, MetricRole::gpu_time},
                milliseconds(summary.gpu_time_ns));
    add_or_note({prefix + "_top_kernel_ms", "ms", Direction::lower}, milliseconds(kernels.front().total_ns));
    add({prefix + "_top_kernels"}, names_in(kernels, 5));
  }
  for (const auto& [id, metric] : or_none(summary.profile.metrics)) {
    if (!metric.impossible) add_or_note({id, metric.unit, metric.better, MetricRole::counter}, metric.value);
  }
  for (const auto& each : summary.operator_totals) {
    if (each.total_ns && summary.untimed_dispatches == 0)
      add_or_note({"operator:" + each.name, "ms", Direction::lower, MetricRole::operator_time},
                  milliseconds(each.total_ns));
  }
  for (const auto& scalar : summary.scalars) add_or_note({scalar.name, scalar.unit, scalar.better}, scalar.value);
}

}  // namespace aorta
