#include "core/sweep/scheduler.hpp"
#include "core/sweep/policies.hpp"
#include "tests/unit/catch.hpp"

namespace aorta {
namespace {

using Trials = std::vector<std::pair<std::size_t, std::int64_t>>;

// Runs nothing. Each trial ends as `verdict_of` says, until `trials_allowed` have run.
struct FakeExecutor final : Executor {
  explicit FakeExecutor(Scheduler& told) : scheduler(told) {}

  SweepEnd run(const Batch& batch) override {
    batches.push_back(batch);
    for (std::int64_t step = 0; step < batch.rounds; ++step) {
      const auto round = backwards ? batch.rounds - 1 - step : step;
      for (const auto cell : batch.cells) {
        if (!scheduler.needs(cell, round)) continue;
        if (ran.size() == trials_allowed) return {};
        ran.emplace_back(cell, round);
        scheduler.enter(cell, round, verdict_of(cell, round));
      }
    }
    return {};
  }

  Scheduler& scheduler;
  std::function<TrialVerdict(std::size_t, std::int64_t)> verdict_of = [](auto, auto) { return TrialVerdict::pass; };
  std::size_t trials_allowed = SIZE_MAX;
  bool backwards = false;
  std::vector<Batch> batches;
  Trials ran;
};

void set_nothing_up(const std::vector<std::size_t>& /*cells*/) {}

}  // namespace

TEST_CASE("The fixed plan is one batch of all cells, or a batch for each") {
  for (const bool interleaved : {true, false}) {
    const auto policy = policy_of({.trials = 2, .interleaved = interleaved});
    Scheduler scheduler(*policy, std::vector<CellHistory>(2));
    FakeExecutor executor(scheduler);
    std::vector<std::vector<std::size_t>> set_up;
    scheduler.run([&](const auto& cells) { set_up.push_back(cells); }, executor);
    CHECK(executor.ran ==
          (interleaved ? Trials{{0, 0}, {1, 0}, {0, 1}, {1, 1}} : Trials{{0, 0}, {0, 1}, {1, 0}, {1, 1}}));
    CHECK(set_up == (interleaved ? decltype(set_up){{0, 1}} : decltype(set_up){{0}, {1}}));
    CHECK(!policy->next_batch(scheduler.histories()));
  }
}

TEST_CASE("A cell whose setup fails runs no trial, and the others go on") {
  const auto policy = policy_of({.trials = 2, .interleaved = false});
  Scheduler scheduler(*policy, std::vector<CellHistory>(2));
  FakeExecutor executor(scheduler);
  scheduler.run(
      [&](const auto& cells) {
        if (cells.front() == 0) scheduler.give_up(0);
      },
      executor);
  CHECK(executor.ran == Trials{{1, 0}, {1, 1}});
}

TEST_CASE("stop_after ends each cell at its own last event, in whatever order trials end") {
  const auto policy = policy_of({.stop_after = StopAfter{2, 10}});
  for (const bool backwards : {false, true}) {
    Scheduler scheduler(*policy, std::vector<CellHistory>(2));
    FakeExecutor executor(scheduler);
    executor.backwards = backwards;
    executor.verdict_of = [](std::size_t cell, std::int64_t round) {
      return round % 3 != 1 ? TrialVerdict::pass : (cell == 0 ? TrialVerdict::fail : TrialVerdict::error);
    };
    scheduler.run(set_nothing_up, executor);
    CHECK(policy->trials_wanted(scheduler.histories()[0]) == 5);
    CHECK(scheduler.histories()[0].size() == (backwards ? 10 : 5));
    CHECK(scheduler.histories()[1].size() == 10);
    CHECK(!scheduler.has_work());
  }
}

TEST_CASE("A sweep that is cut short anywhere resumes with no trial lost or repeated") {
  Dice dice(21);
  for (int attempt = 0; attempt < 200; ++attempt) {
    Recipe recipe{.trials = 1 + static_cast<std::int64_t>(dice.below(6)), .interleaved = dice.below(2) == 0};
    if (dice.below(2) == 0) recipe.stop_after = {1 + static_cast<std::int64_t>(dice.below(3)), 8};
    const auto policy = policy_of(recipe);
    const auto cells = 1 + dice.below(4);
    const auto fails = dice.engine()();
    const auto sitting = [&](std::vector<CellHistory>& histories, std::size_t allowed) {
      for (auto& history : histories) history.stage = CellHistory::Stage::planned;
      Scheduler scheduler(*policy, histories);
      FakeExecutor executor(scheduler);
      executor.trials_allowed = allowed;
      executor.verdict_of = [&](std::size_t cell, std::int64_t round) {
        return (fails >> (8 * cell + static_cast<std::size_t>(round)) & 1U) != 0 ? TrialVerdict::fail
                                                                                 : TrialVerdict::pass;
      };
      scheduler.run(set_nothing_up, executor);
      histories = scheduler.histories();
      return executor.ran;
    };
    std::vector<CellHistory> whole(cells);
    std::vector<CellHistory> pieces(cells);
    Trials ran;
    for (Trials more; !(more = sitting(pieces, 1 + dice.below(5))).empty();)
      ran.insert(ran.end(), more.begin(), more.end());
    REQUIRE(ran == sitting(whole, SIZE_MAX));
  }
}

TEST_CASE("The scheduler asks for further batches, and sets each cell up once") {
  // One more round at a time, until the first cell has three trials.
  struct Stepwise final : Policy {
    std::optional<Batch> next_batch(std::span<const CellHistory> cells) const override {
      const auto done = static_cast<std::int64_t>(cells[0].size());
      return done < 3 ? std::optional(Batch{{0, 1}, done + 1}) : std::nullopt;
    }
    std::int64_t trials_wanted(const CellHistory& /*cell*/) const override { return 100; }
  } policy;
  Scheduler scheduler(policy, std::vector<CellHistory>(3));
  FakeExecutor executor(scheduler);
  int set_ups = 0;
  scheduler.run([&](const auto& /*cells*/) { ++set_ups; }, executor);
  CHECK((set_ups == 1 && executor.batches.size() == 3 && executor.ran.size() == 6));
}

}  // namespace aorta
