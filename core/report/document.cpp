#include "core/report/document.hpp"

#include "core/judge/cautions.hpp"
#include "core/judge/conclusion.hpp"
#include "core/judge/counter_changes.hpp"
#include "core/judge/gates.hpp"
#include "core/report/cell_entry.hpp"
#include "core/report/spread.hpp"

namespace aorta {
namespace {

Value upstream_header(const Run& run) {
  const auto& recipe = run.recipe;
  const auto& baseline = run.cells[run.baseline].cell.name;
  Value stop_after;
  if (const auto& stop = recipe.stop_after) {
    stop_after = Value::Object{
        {"events", stop->events}, {"max_trials", stop->max_trials}, {"event_verdict", stop->event_verdict}};
  }
  auto warnings = run.warnings;
  for (auto& caution : find_cautions(run)) warnings.push_back(std::move(caution));
  const bool has_gates = !recipe.judging.gates.empty() || recipe.judging.fail_on_regression;
  if (has_gates && std::ranges::none_of(run.cells, [](const StoredCell& cell) { return cell.baseline.has_value(); })) {
    warnings.emplace_back(
        "no gate was applied, because no cell has a baseline to compare with; use aorta compare on two runs");
  }
  return Value::Object{{"schema_version", 1},
                       {"workload", "_subprocess"},
                       {"ticket", recipe.ticket},
                       {"trial_isolation", "in_process"},
                       {"trial_isolation_requested", "auto"},
                       {"trials_per_cell", recipe.max_trials()},
                       {"steps_per_trial", 1},
                       {"run_timestamp", run.manifest["run_timestamp"]},
                       {"baseline_cell", baseline},
                       {"confound", Value::Object{{"threshold", recipe.judging.confound_threshold},
                                                  {"baseline_cell_configured", baseline}}},
                       {"stop_after", stop_after},
                       {"warnings", warnings},
                       {"recipe_source", run.manifest["recipe_source"]},
                       {"runtime_provenance", Value::Object{{"package_version", run.manifest["aorta_version"]},
                                                            {"git_sha", nullptr},
                                                            {"git_dirty", nullptr},
                                                            {"source_tree_sha256", nullptr}}}};
}

Value comparison_entry(const Run& run, const Comparison& comparison) {
  const auto& cell = run.cells[comparison.cell];
  const auto& estimate = comparison.estimate;
  const bool is_metric = comparison.kind == Comparison::Kind::metric;
  return Value::Object{{"baseline", run.cells[cell.baseline.value_or(0)].cell.name},
                       {"candidate", cell.cell.name},
                       {"kind", is_metric ? "metric" : "kernel"},
                       {"name", is_metric ? run.metrics[comparison.id].name : run.kernels[comparison.id]},
                       {"ratio", estimate.ratio},
                       {"ci_low", estimate.low},
                       {"ci_high", estimate.high},
                       {"verdict", verdict_name(comparison.verdict)},
                       {"baseline_value", estimate.baseline},
                       {"candidate_value", estimate.candidate},
                       {"trials", estimate.trials},
                       {"paired", estimate.paired},
                       {"significant", comparison.significant},
                       {"more_trials", comparison.more_trials}};
}

Value attribution_entry(const Run& run, const StoredCell& cell, const std::vector<KernelChange>& changes) {
  constexpr std::size_t most_listed = 100;
  double total = 0;
  double rest = 0;
  for (const auto& change : changes) total += change.delta_ns();
  Value::Array kernels;
  for (const auto& change : changes) {
    if (kernels.size() == most_listed || change.delta_ns() == 0) {
      rest += change.delta_ns();
      continue;
    }
    kernels.emplace_back(Value::Object{{"name", run.kernels[change.kernel]},
                                       {"change", change.kind()},
                                       {"replaces", change.replaces ? Value(run.kernels[*change.replaces]) : Value()},
                                       {"delta_ns", change.delta_ns()},
                                       {"share", total != 0 ? Value(change.delta_ns() / total) : Value()},
                                       {"from_calls_ns", change.from_calls_ns()},
                                       {"from_time_per_call_ns", change.delta_ns() - change.from_calls_ns()},
                                       {"baseline_calls", change.before.calls},
                                       {"candidate_calls", change.after.calls},
                                       {"baseline_ns", change.before.total_ns},
                                       {"candidate_ns", change.after.total_ns}});
    for (const auto& moved : change.counters) {
      kernels.back()
          .member("counters")
          .push(Value::Object{{"metric", moved.metric},
                              {"title", moved.title},
                              {"unit", moved.unit},
                              {"baseline", moved.before},
                              {"candidate", moved.after}});
    }
  }
  return Value::Object{{"baseline", run.cells[cell.baseline.value_or(0)].cell.name},
                       {"candidate", cell.cell.name},
                       {"delta_ns", total},
                       {"unlisted_delta_ns", rest},
                       {"kernels", kernels}};
}

void add_judgements(Value& results, const Run& run, const std::vector<FailureRate>& rates,
                    const std::vector<KernelMeans>& kernels, const std::vector<KernelFigures>& figures) {
  for (const char* key : {"conclusions", "gates", "attributions", "comparisons"}) results.set(key, Value::Array());
  const auto comparisons = compare_cells(run);
  auto next = comparisons.begin();
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    const auto& cell = run.cells[index];
    if (!cell.baseline) continue;
    const auto first = next;
    next = std::find_if(first, comparisons.end(), [&](const Comparison& each) { return each.cell != index; });
    const std::span<const Comparison> own(first, next);
    for (const auto& each : own) {
      if (each.kind != Comparison::Kind::kernel_gate) results.member("comparisons").push(comparison_entry(run, each));
    }
    std::vector<KernelChange> changes;
    if (!kernels[index].empty() && !kernels[*cell.baseline].empty()) {
      changes = attribute_change(kernels[*cell.baseline], kernels[index], run.kernels);
      explain_by_counters(run, cell, figures[*cell.baseline], figures[index], changes);
      results.member("attributions").push(attribution_entry(run, cell, changes));
    }
    results.member("conclusions").push(conclude(run, index, own, changes, rates));
    for (const auto& gate : apply_gates(run, index, own, rates)) {
      results.member("gates").push(Value::Object{
          {"gate", gate.name}, {"cell", cell.cell.name}, {"status", gate.status}, {"message", gate.message}});
    }
  }
}

}  // namespace

Value build_results(const Run& run) {
  auto results = upstream_header(run);
  const auto rates = compare_failure_rates(run);
  std::vector<KernelMeans> kernels;
  std::vector<KernelFigures> figures;
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    kernels.push_back(typical_kernels(run.cells[index]));
    figures.push_back(typical_kernel_figures(run.cells[index]));
    results.member("cells").push(cell_entry(run, index, rates, kernels.back(), figures.back()));
  }
  Value::Array metrics;
  for (const auto& metric : run.metrics) {
    metrics.emplace_back(Value::Object{
        {"name", metric.name}, {"unit", metric.unit}, {"better", metric.better}, {"role", role_name(metric.role)}});
  }
  Value::Array recordings;
  for (const auto& recording : run.recordings) {
    recordings.emplace_back(Value::Object{{"cell", run.cells[recording.cell].cell.name}, {"trial", recording.trial}});
  }
  const auto headline = headline_metric(run);
  results.merge({{"kind", run.kind},
                 {"threshold", run.recipe.judging.threshold},
                 {"metrics", metrics},
                 {"headline_metric", headline ? Value(run.metrics[*headline].name) : Value()},
                 {"host_env", run.environment},
                 {"environment_differences", run.environment_differences}});
  results.set("places", places_of_run(run));
  results.set("recordings", std::move(recordings));
  add_judgements(results, run, rates, kernels, figures);
  results.set("overview", overview_of(results["conclusions"]));
  return results;
}

bool any_gate_tripped(const Value& results) {
  return std::ranges::any_of(results["gates"].items(),
                             [](const Value& gate) { return gate["status"].text() == "tripped"; });
}

}  // namespace aorta
