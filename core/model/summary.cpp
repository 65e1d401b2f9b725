#include "core/model/summary.hpp"

#include "support/fields.hpp"

namespace aorta {

void KernelRow::fields(Fields& field) {
  SeriesRow::fields(field);
  field.if_any("counters", counters);
  field.if_any("metrics", metrics);
  field.if_any("roofline", roofline);
  field.if_any("limiter", limiter);
  field.if_any("step_calls", step_calls);
  field.if_any("step_ns", step_ns);
}

std::optional<double> CollectiveRow::bus_bandwidth() const {
  if (bytes == 0 || total_ns == 0 || group_size < 2) return std::nullopt;
  const auto operation = replace_all(lower(name), "_", "");
  const double others = (group_size - 1.0) / group_size;
  const bool is_shared =
      has_text(operation, "allgather") || has_text(operation, "reducescatter") || has_text(operation, "alltoall");
  const double factor = has_text(operation, "allreduce") ? 2 * others : (is_shared ? others : 1);
  return factor * static_cast<double>(bytes) / static_cast<double>(total_ns);
}

void CollectiveRow::fields(Fields& field) {
  field("name", name);
  field("group", group);
  field("group_size", group_size);
  field("calls", calls);
  field("total_ns", total_ns);
  field("bytes", bytes);
  field.written("bus_gb_per_s", bus_bandwidth());
}

void Gap::fields(Fields& field) {
  field("start_ns", start_ns);
  field("length_ns", length_ns);
  field("after", after);
  field("before", before);
}

void Occupancy::fields(Fields& field) {
  field("span_ns", span_ns);
  field("busy_ns", busy_ns);
  field("idle_ns", idle_ns);
  field("overlapped_ns", overlapped_ns);
  field("longest_gaps", longest_gaps);
}

void DeviceRow::fields(Fields& field) {
  field("host", host);
  field("device", device);
  field("name", name);
  field("calls", calls);
  field("total_ns", total_ns);
  field("share", share);
  field("attributes", attributes);
  field.if_any("occupancy", occupancy);
}

void ProcessKernel::fields(Fields& field) {
  field.item(kernel);
  field.item(calls);
  field.item(total_ns);
}

void ProcessRow::fields(Fields& field) {
  field("host", host);
  field("pid", pid);
  field("rank", rank);
  field("device", device);
  field("calls", calls);
  field("total_ns", total_ns);
  field("share", share);
  field.if_any("kernels", kernels);
}

void Scalar::fields(Fields& field) {
  field("name", name);
  field("value", value);
  field("unit", unit);
  field("better", better);
}

void MissingMetric::fields(Fields& field) {
  field("title", title);
  field("table", table);
  field("reason", reason);
  field.internal("is_uncounted", is_uncounted);
}

void DispatchRow::fields(Fields& field) {
  field("name", name);
  field("launch", launch);
  field("device", device);
  field("total_ns", total_ns);
  field.if_any("roofline", roofline);
}

std::optional<Profile> Summary::whole_profile() const {
  if (!profile.counters && !profile.operators && !profile.instructions) return std::nullopt;
  auto whole = profile;
  for (const auto& kernel : kernels) {
    if (kernel.counters)
      whole.kernels.push_back({kernel.name, kernel.total_ns, *kernel.counters, kernel.roofline, kernel.limiter});
  }
  return whole;
}

void Summary::fields(Fields& field) {
  field("dispatch_count", dispatch_count);
  field("gpu_time_ns", gpu_time_ns);
  field("untimed_dispatches", untimed_dispatches);
  field("kernels_before_filter", kernels_before_filter);
  field("kernels", kernels);
  field("devices", devices);
  field("processes", processes);
  field.if_any("ranks", ranks);
  field.when(!ranks.empty(), "rank_balance", rank_balance);
  field("api_calls", api_calls);
  field("copies", copies);
  field("markers", markers);
  field.if_any("collectives", collectives);
  field.if_any("timeline", timeline);
  field.if_any("modules", modules);
  field.if_any("sources", sources);
  field.if_any("shapes", shapes);
  field.if_any("diagnosis", diagnosis);
  field("scalars", scalars);
  field.if_any("filtered", is_filtered);
  field.if_any("timed_under_counters", timed_under_counters);
  field.if_any("lost_records", lost_records);

  field.when(profile.counters.has_value(), "architecture", profile.architecture);
  field.if_any("counters", profile.counters);
  field.if_any("metrics", profile.metrics);
  field.when(profile.metrics.has_value(), "missing_metrics", missing_metrics);
  field.if_any("roofs", profile.roofs);
  field.if_any("memory", profile.memory);
  field.if_any("no_roofline", no_roofline);
  field.internal("roofline_is_uncounted", roofline_is_uncounted);
  field.if_any("dispatches", dispatches);
  field.if_any("operators", profile.operators);
  field.when(profile.operators.has_value(), "operator_totals", operator_totals);
  field.when(profile.operators.has_value(), "operator_coverage", profile.operator_coverage);
  field.if_any("instructions", profile.instructions);
}

}  // namespace aorta
