// Sweeps that steer themselves, on made-up trials, decided by the code that decides real ones.
#include "core/judge/comparisons.hpp"
#include "core/judge/judge.hpp"
#include "core/sweep/bisect/bisection.hpp"
#include "core/sweep/bisect/commits.hpp"
#include "core/sweep/bisect/variables.hpp"
#include "core/sweep/until_settled.hpp"
#include "tests/unit/catch.hpp"

namespace aorta {
namespace {

enum class Disturbance { normal, heavy_tails, spikes, drift };
constexpr std::array all_disturbances{Disturbance::normal, Disturbance::heavy_tails, Disturbance::spikes,
                                      Disturbance::drift};

class SteeredSweep {
 public:
  // Nothing for a trial that fails.
  using Truth = std::function<std::optional<double>(const Cell&)>;

  SteeredSweep(Dice& dice, Disturbance kind, double spread) : dice_(dice), kind_(kind), spread_(spread) {}

  double noise() {
    const double draw = kind_ == Disturbance::heavy_tails ? heavy_(dice_.engine()) : normal_(dice_.engine());
    return std::exp(spread_ * draw) * (kind_ == Disturbance::spikes && dice_.below(20) == 0 ? 1.5 : 1);
  }

  Run run(const Strategy& strategy, const std::vector<Cell>& first, const Steering& steering, const Truth& truth) {
    Run run;
    run.recipe.steering = steering;
    run.recipe.trials = steering.bisect ? 200 : 60;
    run.metric_id({"objective", "", Direction::lower, MetricRole::printed});
    run.manifest.course.was_watched = true;
    for (const auto& cell : first) run.manifest.cells.push_back({cell});
    auto& cells = steering.bisect ? run.screened : run.cells;
    for (Decision decision;; record_decision(decision = strategy.decide(run), run.manifest)) {
      cells.resize(run.manifest.cells.size());
      for (std::size_t at = 0; at < cells.size(); ++at) cells[at].cell = run.manifest.cells[at];
      if (run.manifest.course.is_over) return run;
      std::ranges::shuffle(decision.cells, dice_.engine());
      double position = 0;
      for (const auto at : decision.cells) {
        const double level = kind_ == Disturbance::drift
                                 ? 1 + 0.01 * (static_cast<double>(decision.rounds.from) +
                                               position++ / static_cast<double>(decision.cells.size()))
                                 : 1;
        const auto value = truth(cells[at].cell);
        cells[at].trials.push_back({.index = decision.rounds.from,
                                    .verdict = value ? TrialVerdict::pass : TrialVerdict::fail,
                                    .pairing = 1,
                                    .metrics = {{0, value.value_or(0) * level * noise()}}});
      }
      if (steering.bisect && !or_none(run.manifest.course.inquiry).symptom) run.cells = cells;
      run.assign_baselines();
    }
  }

  // Each cell is `step` times the one before.
  Run ladder(std::size_t count, double step, bool races) {
    std::vector<Cell> cells;
    for (std::size_t at = 0; at < count; ++at) cells.push_back({std::to_string(at)});
    return run(UntilSettled(), cells, {true, races},
               [&](const Cell& cell) { return std::pow(step, parse_number(cell.name).value_or(0)); });
  }

  Run bisect(std::unique_ptr<Suspects> suspects, const BisectSettings& ends, const Truth& truth) {
    const Bisection strategy(std::move(suspects));
    return run(strategy, strategy.first_cells(), {.until_settled = true, .bisect = ends}, truth);
  }

 private:
  Dice& dice_;
  Disturbance kind_;
  double spread_;
  std::normal_distribution<double> normal_;
  std::student_t_distribution<double> heavy_{3};
};

double trials_in(const std::vector<StoredCell>& cells) {
  double trials = 0;
  for (const auto& cell : cells) trials += static_cast<double>(cell.trials.size());
  return trials;
}

std::string hash_of_number(std::size_t number) { return text_of("{:012}", number); }

// Commits 1 to `count` after the good 0. With `merges`, two lines of work go on side by side and meet now and then.
std::vector<Commit> made_up_commits(std::size_t count, bool merges) {
  std::vector<Commit> commits;
  for (std::size_t at = 1; at <= count; ++at) {
    const bool is_merge = merges && at > 2 && (at % 8 == 0 || at == count);
    auto& commit = commits.emplace_back(Commit{hash_of_number(at), {hash_of_number(at - (merges && at > 1 ? 2 : 1))}});
    if (is_merge) commit.parents.push_back(hash_of_number(at - 1));
  }
  return commits;
}

std::set<std::string> descendants_of(const std::string& hash, const std::vector<Commit>& commits) {
  std::set<std::string> found{hash};
  for (const auto& commit : commits) {
    if (std::ranges::any_of(commit.parents, [&](const std::string& parent) { return found.contains(parent); }))
      found.insert(commit.hash);
  }
  return found;
}

}  // namespace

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
      right += or_none(run.manifest.course.inquiry).result.first_bad == guilty ? 1 : 0;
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
    REQUIRE(!or_none(run.manifest.course.inquiry).result.first_bad);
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
    REQUIRE(or_none(run.manifest.course.inquiry).result.culprits == Strings(culprits.begin(), culprits.end()));
  }
}

}  // namespace aorta
