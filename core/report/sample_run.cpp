#include "core/report/sample_run.hpp"

namespace aorta {

Run awkward_run() {
  Run run;
  run.manifest.run_timestamp = "2000-01-01T00-00-00";
  const auto metric = run.metric_id({wall_time_metric, "ms", Direction::lower, MetricRole::wall_time});
  const auto kernel = run.kernel_id("=k<script>|\"'" + std::string(5000, 'x'));
  for (const char* name : {"first", "second"}) {
    auto& cell = run.cells.emplace_back(StoredCell{.cell = {{name}}});
    for (int index = 0; index < 3; ++index)
      cell.trials.push_back(
          {.index = index, .metrics = {{metric, 1.0 + index}}, .kernels = {{kernel, 1, 1000.0 + index}}});
  }
  run.cells.back().trials.back().verdict = TrialVerdict::fail;
  run.cells.push_back({.cell = {{"never-ran"}}, .error = "setup failed"});
  run.assign_baselines();
  return run;
}

}  // namespace aorta
