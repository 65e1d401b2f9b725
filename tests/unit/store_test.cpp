#include "core/recipe/cells.hpp"
#include "core/store/trial_files.hpp"
#include "core/sweep/policies.hpp"
#include "core/sweep/resume.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "tests/unit/catch.hpp"

namespace aorta {
namespace {

// A run directory whose trials are stored without being run.
struct StoredSweep {
  ScratchFolder scratch;
  RunDirectory directory{path_join(scratch.path(), "run")};
  SweepPlan plan;

  SweepSoFar begin(const std::string& keys) {
    plan.resolved = Node::from_value(parse_json(R"({"schema_version": 1, "command": ["true"], )" + keys + "}"), "test");
    plan.recipe = read_recipe(plan.resolved);
    plan.cells = plan_cells(plan.resolved);
    auto so_far = read_sweep_so_far(plan, directory);
    describe_run(plan, Scheduler(*policy_of(plan.recipe), so_far.histories), {}, directory);
    for (const auto& state : so_far.cells) write_cell_file(directory.cell_folder(*state.cell), {state.identity});
    return so_far;
  }

  TrialPaths store(std::size_t cell, TrialResult trial) const {
    TrialPaths paths(directory.cell_folder(plan.cells[cell]), trial.index);
    make_folders(paths.logs_folder);
    make_folders(paths.records_folder);
    store_trial(paths, plan.cells[cell], "", std::move(trial));
    return paths;
  }
};

TrialResult failed_trial(std::int64_t index) {
  return {.index = index, .ending = {.exit_code = 3}, .findings = {.failures = {"tier1:exit_nonzero"}}};
}

}  // namespace

TEST_CASE("A stored trial reads back as it was") {
  StoredSweep sweep;
  sweep.begin(R"("trials": 1)");
  auto trial = failed_trial(0);
  trial.ending.wall_ns = 1'234'567'891;
  trial.findings.step_times_ms = {1.5, 2};
  trial.findings.add_evidence("tier1:exit_nonzero", "so \"it\" went", "stderr.log", 7);
  trial.metrics.add({"rate", "GB/s", Direction::higher, MetricRole::printed}, 2.5);
  trial.metrics.add({"folder"}, "/some/where");
  trial.collections = {
      {"acme", "1", {{"depth", "2"}}, "acme", {.gpu_time_ns = (1LL << 53) + 1, .kernels = {{{"gemm", 2}}}}}};
  trial.inputs = {{"read", "abc"}, {"written", std::nullopt}};
  trial.placement = {"node7", "3"};
  trial.ranks = {2, {0}, {1}};
  const auto read = read_trial(sweep.store(0, trial));
  CHECK((read.verdict() == TrialVerdict::fail && read.ending.exit_code == 3 && read.ending.wall_ns == 1'234'567'891));
  CHECK((read.findings.step_times_ms == trial.findings.step_times_ms && read.inputs == trial.inputs));
  CHECK((read.placement == trial.placement && read.lacks_ranks()));
  CHECK(to_json(read.findings.evidence) == to_json(trial.findings.evidence));
  CHECK(to_json(read.collections) == to_json(trial.collections));
  REQUIRE(read.metrics.all.size() == 1);
  CHECK((read.metrics.all[0].value.number() == 2.5 &&
         to_json(read.metrics.all[0].info) == to_json(trial.metrics.all[0].info)));
}

TEST_CASE("On resume failures count as done, and trials that are damaged or never ran do not") {
  StoredSweep sweep;
  sweep.begin(R"("trials": 6)");
  sweep.store(0, {.index = 0});
  sweep.store(0, failed_trial(1));
  sweep.store(0, {.index = 2, .setup_error = "prepare failed"});
  write_file(sweep.store(0, {.index = 3}).record(),
             R"({"exit_status": "ok", "aorta": {"format_version": 1, "notes": 5}})");
  write_file(sweep.store(0, {.index = 4}).result(), "");
  const auto history = sweep.begin(R"("trials": 6)").histories.at(0);
  CHECK((history.size() == 2 && history.with(TrialVerdict::pass).contains(0) &&
         history.with(TrialVerdict::fail).contains(1)));
}

TEST_CASE("More trials and cells resume a sweep, and another timeout does not") {
  StoredSweep sweep;
  sweep.begin(R"("trials": 1, "env_axis": {"A": [1]})");
  sweep.store(0, {});
  const auto histories = sweep.begin(R"("trials": 3, "env_axis": {"A": [0, 1]})").histories;
  CHECK((histories.at(0).size() == 0 && histories.at(1).size() == 1));
  CHECK_THROWS_AS(sweep.begin(R"("env_axis": {"A": [1]}, "timeout_per_trial": 5)"), RunChanged);
}

TEST_CASE("A loaded run has the trials that its policy wants, and knows how many it lacks") {
  StoredSweep sweep;
  sweep.begin(R"("stop_after": {"events": 1, "max_trials": 4}, "env_axis": {"A": [0, 1]})");
  for (const auto& trial : {TrialResult{.index = 0}, failed_trial(1), TrialResult{.index = 2}}) sweep.store(0, trial);
  sweep.store(1, {});
  const auto run = open_run(sweep.directory.path());
  CHECK((run.cells[0].trials.size() == 2 && run.cells[0].missing_trials == 0));
  CHECK((run.cells[1].trials.size() == 1 && run.cells[1].missing_trials == 3));
}

}  // namespace aorta
