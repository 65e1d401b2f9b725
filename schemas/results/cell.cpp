#include "schemas/results/cell.hpp"

#include "support/fields.hpp"

namespace aorta {
namespace {

// Upstream's description of where a cell runs. For a wrapped command it never varies.
const Value& resolved_environment() {
  static const Value environment =
      Value::Object{{"name", "local"},        {"docker", nullptr},         {"venv", nullptr},
                    {"env", Value::Object()}, {"source_package", "aorta"}, {"inline", false}};
  return environment;
}

void upstream_fields(Fields& field, CellResult& cell) {
  const Value nothing = Value::Object();
  field("name", cell.name);
  field("mitigations", cell.mitigations);
  field.written("environment", "local");
  field.written("extra_env", nothing);
  field("resolved_env_vars", cell.env);
  field("trials", cell.trials);
  field("passed_count", cell.passed_count);
  field("failed_count", cell.failed_count);
  field("mean_step_time_ms", cell.steps.mean);
  field("std_step_time_ms", cell.steps.deviation);
  field("min_step_time_ms", cell.steps.least);
  field("max_step_time_ms", cell.steps.most);
  field("p50_step_time_ms", cell.steps.p50);
  field("p90_step_time_ms", cell.steps.p90);
  field("p99_step_time_ms", cell.steps.p99);
  field("mean_wall_clock_sec", cell.mean_wall_seconds);
  field("exit_status_counts", cell.exit_status_counts);
  field.written("step_times_ms", cell.step_times_ms);
  field.written("trial_paths", cell.trial_paths);
  field("error", cell.error);
  field("step_time_source", cell.step_source);
  field.written("failure_hints", Strings());
  field("outcome_counts", cell.outcome_counts);
  field("executed_iter_min", cell.least_iterations);
  field("executed_iter_max", cell.most_iterations);
  field.written("configured_iters", cell.most_iterations ? Value(1) : Value());
  field("iters_display", cell.iterations_text);
  field.written("workload_config", nothing);
  field("top_failure_detector_id", cell.top_failure);
  field("top_warn_detector_id", cell.top_warning);
  field("stop_after_note", cell.stop_after_note);
  field("error_count", cell.error_count);
  field("metrics_summary", cell.metrics_summary);
  field.written("audit_metadata", nothing);
  field("resumed", cell.resumed);
  field("failure_rate", cell.failure_rate);
  field("error_rate", cell.error_rate);
  field.written("unreliable", cell.is_unreliable());
  field("confound", cell.confound);
  field("step_time_ratio", cell.step_time_ratio);
  field.written("resolved_environment", resolved_environment());
}

}  // namespace

void MetricSummary::fields(Fields& field) {
  field("mean", mean);
  field("min", least);
  field("max", most);
  field("n", count);
}

void CellEvidence::fields(Fields& field) {
  Evidence::fields(field);
  field("trial", trial);
  field("log", log);
  field("trials", trials);
}

void CellNote::fields(Fields& field) {
  field("text", text);
  field("trials", trials);
}

void Centre::fields(Fields& field) {
  field("value", value);
  field("ci_low", low);
  field("ci_high", high);
}

void RateInterval::fields(Fields& field) {
  field.item(low);
  field.item(high);
}

void TrialColumns::fields(Fields& field) {
  field("trial", trial);
  field("verdict", verdict);
  field("exit_code", exit_code);
  field("metrics", metrics);
  field("place", place);
  field.if_any("missing_ranks", missing_ranks);
  field.if_any("warmup_steps", warmup_steps);
}

void TimeSeries::fields(Fields& field) {
  field("name", name);
  field("unit", unit);
  field("device", device);
  field("times_ms", times_ms);
  field("values", values);
}

void Sampled::fields(Fields& field) {
  field("trial", trial);
  field("started_ns", started_ns);
  field("series", series);
}

void CellKernel::fields(Fields& field) {
  field("name", name);
  field("calls", calls);
  field("total_ns", total_ns);
  field("mean_ns", mean_ns);
  field("share", share);
  field.if_any("metrics", metrics);
}

std::optional<double> CellResult::typical_value(std::string_view metric) const {
  const auto* centre = find_named(typical, metric);
  return centre != nullptr ? std::optional(centre->value) : std::nullopt;
}

std::optional<std::pair<std::size_t, std::size_t>> CellResult::warmup_steps() const {
  std::optional<std::pair<std::size_t, std::size_t>> span;
  for (std::size_t at = 0; at < samples.warmup_steps.size(); ++at) {
    const auto steps = samples.warmup_steps[at];
    if (!steps || samples.verdict.at(at) != TrialVerdict::pass) continue;
    const auto [least, most] = span.value_or(std::pair(*steps, *steps));
    span = {std::min(least, *steps), std::max(most, *steps)};
  }
  return span;
}

std::vector<RankRow> CellResult::chief_ranks(std::size_t most) const {
  auto rows = or_none(ranks);
  if (rows.size() <= most) return rows;
  std::ranges::stable_sort(rows, std::greater(), [](const RankRow& row) { return row.compute_ns.value_or(0); });
  rows.resize(most);
  return rows;
}

void CellResult::fields(Fields& field) {
  upstream_fields(field, *this);
  field("baseline", baseline);
  field("directory", directory);
  field("missing_trials", missing_trials);
  field("command", command);
  field("params", params);
  field("failure_rate_ci", failure_rate_interval);
  field("failure_rate_p", failure_rate_p);
  field("failure_rate_differs", failure_rate_differs);
  field("evidence", evidence);
  field("notes", notes);
  field("typical", typical);
  field("samples", samples);
  field("places", places);
  field.if_any("ranks", ranks);
  field.when(ranks.has_value(), "rank_balance", rank_balance);
  field.when(ranks.has_value(), "rank_notes", rank_notes);
  field("kernels", kernels);
  field.if_any("profile", profile);
  field.if_any("timeline", timeline);
  field.if_any("api_calls", api_calls);
  field.if_any("copies", copies);
  field.if_any("markers", markers);
  field.if_any("stack", stack);
  field("settings", settings);
  field("stopped", stopped);
  field("label", label);
  field("rank", rank);
  field.if_any("screened_out", is_screened_out);
  field.if_any("broken_requirements", broken_requirements);
  field.if_any("service", service);
  field.if_any("sampled", sampled);
}

}  // namespace aorta
