#include "schemas/results/results.hpp"

#include "support/fields.hpp"

namespace aorta {

void EnvironmentDifference::fields(Fields& field) {
  field("name", name);
  field("baseline", baseline);
  field("candidate", candidate);
}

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
  const auto found = std::ranges::find(metrics, metric, &MetricInfo::name);
  return found != metrics.end() && found->is_detail();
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
}

}  // namespace aorta
