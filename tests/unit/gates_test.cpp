#include "core/judge/judge.hpp"
#include "tests/unit/catch.hpp"

namespace aorta {
namespace {

// Eight rounds of two cells, in which the second's score and gemm are `ratio` times the first's, give or take `noise`.
Run gated_run(const Gate& gate, double ratio, double noise = 0.001) {
  Run run;

  run.recipe.judging.gates = {gate};
  const auto score = run.metric_id({"score", "ms", Direction::lower, MetricRole::printed});
  const auto gemm = run.kernel_id("gemm");
  run.cells = {{.cell = {{"main"}}}, {.cell = {{"branch"}}}};
  for (int round = 0; round < 8; ++round) {
    const double value = 100 * ratio * (1 + noise * (round - 3.5));
    run.cells[0].trials.push_back(
        {.index = round, .pairing = 1, .metrics = {{score, 100}}, .kernels = {{gemm, 1, 100e6}}});
    run.cells[1].trials.push_back(
        {.index = round, .pairing = 1, .metrics = {{score, value}}, .kernels = {{gemm, 1, value * 1e6}}});
  }
  run.assign_baselines();
  return run;
}

GateStatus status_of_gate(const Run& run) {
  const auto judgement = judge_run(run);
  const auto status = judgement.cells[1].gates.at(0).status;
  CHECK(judgement.any_gate_tripped() == (status == GateStatus::tripped));
  return status;
}

}  // namespace

TEST_CASE("A gate trips past its limit, in percent or in the metric's unit") {
  for (const auto& gate :
       {Gate{.metric = "score", .limit = 0.03}, Gate{.metric = "score", .limit = 3, .relative = false},
        Gate{.kernel = Regex("gem+"), .limit = 3, .relative = false}}) {
    CHECK(status_of_gate(gated_run(gate, 1.04)) == GateStatus::tripped);
    CHECK(status_of_gate(gated_run(gate, 1.025)) == GateStatus::passed);
    CHECK(status_of_gate(gated_run(gate, 0.5)) == GateStatus::passed);
  }
}

TEST_CASE("A gate warns of noise, unless it is told to fail") {
  CHECK(status_of_gate(gated_run({.metric = "score", .limit = 0.03}, 1.04, 0.1)) == GateStatus::warned);
  CHECK(status_of_gate(gated_run({.metric = "score", .limit = 0.03, .trips_if_inconclusive = true}, 1.04, 0.1)) ==
        GateStatus::tripped);
}

TEST_CASE("A gate on something that was not measured trips") {
  CHECK(status_of_gate(gated_run({.metric = "scroe", .limit = 0.03}, 1)) == GateStatus::tripped);
  CHECK(status_of_gate(gated_run({.kernel = Regex("conv"), .limit = 0.03}, 1)) == GateStatus::tripped);
}

TEST_CASE("A cell that fails significantly more often trips the gate against any regression") {
  auto run = gated_run({}, 1);
  run.recipe.judging = {.fail_on_regression = true};
  CHECK(status_of_gate(run) == GateStatus::passed);
  for (std::size_t round = 1; round < 8; ++round) run.cells[1].trials[round].verdict = TrialVerdict::fail;
  CHECK(status_of_gate(run) == GateStatus::tripped);
}

}  // namespace aorta
