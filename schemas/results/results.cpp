#include "schemas/results/results.hpp"

#include "support/fields.hpp"
#include "support/format.hpp"

namespace aorta {

void PlaceUse::fields(Fields& field) {
  field("host", host);
  field("device", device);
  field("trials", trials);
  field("rounds", rounds);
}

void ListedRecording::fields(Fields& field) {
  field("cell", cell);
  field("trial", trial);
}

bool Results::is_detail(std::string_view metric) const {
  if (metric.starts_with("operator:")) return true;  // there can be tens of thousands
  const auto found = std::ranges::find(metrics, metric, &MetricInfo::name);
  return found != metrics.end() && found->is_detail();
}

std::vector<const CellResult*> Results::ranked_cells() const {
  std::vector<const CellResult*> ranked;
  for (const auto& cell : cells) {
    if (!cell.is_screened_out) ranked.push_back(&cell);
  }
  std::ranges::stable_sort(ranked, {}, &CellResult::rank);
  return ranked;
}

std::vector<const ConclusionEntry*> Results::notable_conclusions(std::size_t most) const {
  std::vector<const ConclusionEntry*> notable;
  for (const auto& each : conclusions) {
    if (each.is_notable) notable.push_back(&each);
  }
  std::ranges::sort(notable, {}, &ConclusionEntry::priority);
  notable.resize(std::min(notable.size(), most));
  return notable;
}

Strings Results::cautions_under(const ConclusionEntry& conclusion) const {
  Strings texts;
  for (const auto& caution : cautions) {
    if (caution.cell == conclusion.cell) texts.push_back(caution.text);
  }
  return texts;
}

std::vector<const CautionEntry*> Results::cautions_beside(const std::vector<const ConclusionEntry*>& shown) const {
  std::vector<const CautionEntry*> others;
  for (const auto& caution : cautions) {
    if (std::ranges::none_of(shown, [&](const ConclusionEntry* each) { return each->cell == caution.cell; }))
      others.push_back(&caution);
  }
  // Those of the whole run and of baselines bear on every verdict.
  std::ranges::stable_partition(others,
                                [&](const CautionEntry* each) { return !each->cell || each->cell == baseline_cell; });
  return others;
}

Strings Results::notice_texts() const {
  Strings texts;
  for (const auto& notice : notices) texts.push_back(notice.text);
  return texts;
}

// ROCm/aorta's keys in its order, then ours.
void Results::fields(Fields& field) {
  field.written("schema_version", 1);
  field.written("workload", "_subprocess");
  field("ticket", ticket);
  field.written("trial_isolation", "in_process");
  field.written("trial_isolation_requested", "auto");
  field("trials_per_cell", trials_per_cell);
  field.written("steps_per_trial", 1);
  field("run_timestamp", run_timestamp);
  field("baseline_cell", baseline_cell);
  field.written("confound",
                Value(Value::Object{{"threshold", confound_threshold}, {"baseline_cell_configured", baseline_cell}}));
  field("stop_after", stop_after);
  field("warnings", warnings);
  field("recipe_source", recipe_source);
  field.written("runtime_provenance", Value(Value::Object{{"package_version", aorta_version},
                                                          {"git_sha", nullptr},
                                                          {"git_dirty", nullptr},
                                                          {"source_tree_sha256", nullptr}}));
  field("cells", cells);

  field("kind", kind);
  field("threshold", threshold);
  field("metrics", metrics);
  field("headline_metric", headline_metric);
  field("host_env", host_env);
  field("environment_differences", environment_differences);
  field("places", places);
  field("recordings", recordings);
  field("conclusions", conclusions);
  field("gates", gates);
  field("attributions", attributions);
  field("comparisons", comparisons);
  field("overview", overview);
  field("best", best);
  field("cautions", cautions);
  field("axes", importance.axes);
  field("interactions", importance.interactions);
  field.if_any("axes_text", axes_text);
  field.if_any("stopped", steering_end);
  field.if_any("sequential", is_sequential);
  field.if_any("search", search);
  field.if_any("pareto", pareto);
  field.if_any("labels", labels);
  field("notices", notices);
  field.when(!explanation.is_null(), "explanation", explanation);
  field("summary_lines", summary_lines);
  field.if_any("warmup_text", warmup_text);
  field.when(!history.is_null(), "history", history);
  field.when(is_bisection(), "bisection_facts", bisection_facts);
  if (is_bisection() || field.is_reading()) bisection.fields(field);
}

}  // namespace aorta
