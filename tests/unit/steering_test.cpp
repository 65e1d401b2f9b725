#include "core/judge/verdicts/comparisons.hpp"
#include "core/sweep/bisect/variables.hpp"
#include "tests/unit/steered_sweep.hpp"

namespace aorta {

TEST_CASE("Automatic trials call like cells different in at most 5% of sweeps, with 100 kernels too", "[simulation]") {
  constexpr int sweeps = 500;
  for (const auto kind : all_disturbances) {
    Dice dice(31);
    SteeredSweep simulation(dice, kind, 0.05);
    double alarms = 0;
    double kernel_alarms = 0;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      auto run = simulation.ladder(2, 1, false);
      run.kernels.resize(100);
      for (auto& cell : run.cells) {
        for (auto& trial : cell.trials) {
          for (std::uint32_t kernel = 0; kernel < 100; ++kernel)
            trial.kernels.push_back({kernel, 1, 1e6 * simulation.noise()});
        }
      }
      const auto comparisons = compare_cells(run, 0)[1];
      alarms += is_decided(comparisons.front().verdict) ? 1 : 0;
      kernel_alarms += std::any_of(comparisons.begin() + 1, comparisons.end(),
                                   [](const Comparison& each) { return is_decided(each.verdict); })
                           ? 1
                           : 0;
    }
    INFO("disturbance " << static_cast<int>(kind));
    CHECK(alarms / sweeps <= 0.05);
    CHECK(kernel_alarms / sweeps <= 0.05);
  }
}

TEST_CASE("Automatic trials find 5% at 2% noise, and 20% at 8%, within a mean of 9 rounds", "[simulation]") {
  constexpr int sweeps = 2000;
  for (const auto kind : all_disturbances) {
    for (const auto& [spread, shift] : {std::pair{0.02, 1.05}, {0.08, 1.2}}) {
      Dice dice(32);
      // Student's t with 3 degrees has three times the variance of its scale.
      SteeredSweep simulation(dice, kind, kind == Disturbance::heavy_tails ? spread / std::sqrt(3) : spread);
      double found = 0;
      double rounds = 0;
      for (int sweep = 0; sweep < sweeps; ++sweep) {
        const auto run = simulation.ladder(2, shift, false);
        found += judge_run(run).cells[1].conclusion->verdict == Verdict::worse ? 1 : 0;
        rounds += trials_in(run.cells) / 2;
      }
      INFO("disturbance " << static_cast<int>(kind) << ", shift " << shift);
      CHECK(found / sweeps >= 0.99);
      CHECK(rounds / sweeps <= 9);
    }
  }
}

TEST_CASE("A race of 16 cells 3% apart takes at most 250 trials, and keeps the best", "[simulation]") {
  constexpr int races = 300;
  for (const auto kind : all_disturbances) {
    Dice dice(33);
    SteeredSweep simulation(dice, kind, kind == Disturbance::heavy_tails ? 0.02 / std::sqrt(3) : 0.02);
    double trials = 0;
    double lost = 0;
    for (int race = 0; race < races; ++race) {
      const double step = race % 2 == 0 ? 1.03 : 1 / 1.03;  // the baseline is the best, or the worst
      const auto run = simulation.ladder(16, step, true);
      trials += trials_in(run.cells);
      lost += (step > 1 ? run.cells.front() : run.cells.back()).cell.stopped == Stop::dropped ? 1 : 0;
    }
    INFO("disturbance " << static_cast<int>(kind));
    CHECK(trials / races <= 250);
    CHECK(lost / races < 0.01);
  }
}

TEST_CASE("A bisection finds a 5% step at 2% noise among 256 commits, and a failure in one trial of five",
          "[simulation]") {
  constexpr int bisections = 200;
  for (const auto& [kind, is_failure] : {std::pair{Disturbance::normal, false},
                                         {Disturbance::spikes, false},
                                         {Disturbance::drift, false},
                                         {Disturbance::normal, true}}) {
    Dice dice(34);
    SteeredSweep simulation(dice, kind, 0.02);
    double right = 0;
    double trials = 0;
    for (int attempt = 0; attempt < bisections; ++attempt) {
      const auto commits = made_up_commits(256, attempt % 2 == 0);
      const auto guilty = commits[dice.below(commits.size())].hash;
      const auto worse = descendants_of(guilty, commits);
      const auto run =
          simulation.bisect(std::make_unique<SuspectCommits>(Cell(), hash_of_number(0), commits, "", ""),
                            {"good", "bad"}, [&, fails = is_failure](const Cell& cell) -> std::optional<double> {
                              if (!worse.contains(cell.name)) return 1;
                              if (!fails) return 1.05;
                              return dice.below(5) == 0 ? std::nullopt : std::optional(1.0);
                            });
      right += or_none(run.manifest.steering.bisection).result.first_bad == guilty ? 1 : 0;
      trials += trials_in(run.screened);
    }
    INFO("disturbance " << static_cast<int>(kind) << ", failure " << is_failure << ", trials " << trials / bisections);
    CHECK(right / bisections >= (is_failure ? 0.97 : 0.99));
  }
}

TEST_CASE("A bisection of like ends blames no commit", "[simulation]") {
  Dice dice(35);
  SteeredSweep simulation(dice, Disturbance::normal, 0.04);
  for (int attempt = 0; attempt < 200; ++attempt) {
    const auto run = simulation.bisect(
        std::make_unique<SuspectCommits>(Cell(), hash_of_number(0), made_up_commits(16, false), "", ""),
        {"good", "bad"}, [](const Cell&) { return 1; });
    REQUIRE(!or_none(run.manifest.steering.bisection).result.first_bad);
  }
}

TEST_CASE("A bisection of variables finds the very ones that act together, as a cause or as a cure") {
  Dice dice(36);
  SteeredSweep simulation(dice, Disturbance::normal, 0.01);
  for (int attempt = 0; attempt < 24; ++attempt) {
    Variables changed;
    for (auto count = 1 + dice.below(12); count > 0; --count)
      changed.insert(changed.begin(), {text_of("V{:02}", count), "1"});
    std::set<std::string> culprits;
    for (auto count = 1 + dice.below(3); count > 0; --count) culprits.insert(changed[dice.below(changed.size())].name);
    const bool is_cure = attempt % 2 == 0;
    const bool is_failure = attempt % 4 < 2;
    const auto run =
        simulation.bisect(std::make_unique<SuspectVariables>(Cell(), Variables(), changed), {},
                          [&](const Cell& cell) -> std::optional<double> {
                            const bool has_all = std::ranges::all_of(
                                culprits, [&](const std::string& name) { return value_named(cell.env, name) == "1"; });
                            if (has_all == is_cure) return 1;
                            return is_failure ? std::nullopt : std::optional(1.3);
                          });
    REQUIRE(or_none(run.manifest.steering.bisection).result.culprits == Strings(culprits.begin(), culprits.end()));
  }
}

}  // namespace aorta
