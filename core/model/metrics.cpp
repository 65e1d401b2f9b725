#include "core/model/metrics.hpp"

#include "schemas/gpu/kernel_labels.hpp"
#include "support/format.hpp"

namespace aorta {

namespace {

constexpr const char* kernel_count_suffix = "_kernel_count";
constexpr const char* top_kernel_suffix = "_top_kernel_ms";

}  // namespace

bool follows_from_kernels(const MetricInfo& metric) {
  if (metric.role != MetricRole::other) return metric.role == MetricRole::gpu_time || metric.is_detail();
  return metric.name.ends_with(kernel_count_suffix) || metric.name.ends_with(top_kernel_suffix);
}

bool Metrics::has(std::string_view name) const {
  return std::ranges::any_of(all, [&](const Metric& each) { return each.info.name == name; });
}

std::optional<double> Metrics::number(std::string_view name) const {
  const auto found = std::ranges::find_if(all, [&](const Metric& each) { return each.info.name == name; });
  return found != all.end() ? found->value.maybe_number() : std::nullopt;
}

bool Metrics::add(const MetricInfo& metric, Value value) {
  if (has(metric.name)) return false;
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
    add_or_note({prefix + kernel_count_suffix, "", Direction::lower}, summary.dispatch_count);
  if (!kernels.empty() && summary.is_timed()) {
    add_or_note({prefix + "_gpu_time_ms", "ms", Direction::lower, MetricRole::gpu_time},
                milliseconds(summary.gpu_time_ns));
    add_or_note({prefix + top_kernel_suffix, "ms", Direction::lower}, milliseconds(kernels.front().total_ns));
    add({prefix + "_top_kernels"}, names_in(kernels, 5));
  }
  for (const auto& [id, metric] : or_none(summary.profile.metrics)) {
    if (!metric.impossible) add_or_note({id, metric.unit, metric.better, MetricRole::counter}, metric.value);
  }
  // They can be tens of thousands, and no two have one name.
  const bool has_operators =
      std::ranges::any_of(all, [](const Metric& each) { return each.info.role == MetricRole::operator_time; });
  for (const auto& each : summary.operator_totals) {
    if (each.total_ns && summary.untimed_dispatches == 0 && !has_operators)
      all.push_back(
          {{"operator:" + each.name, "ms", Direction::lower, MetricRole::operator_time}, milliseconds(each.total_ns)});
  }
  for (const auto& scalar : summary.scalars) add_or_note({scalar.name, scalar.unit, scalar.better}, scalar.value);
}

}  // namespace aorta
