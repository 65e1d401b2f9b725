#pragma once

#include "core/judge/judge.hpp"
#include "core/sweep/bisect/bisection.hpp"
#include "core/sweep/bisect/commits.hpp"
#include "core/sweep/until_settled.hpp"
#include "tests/unit/catch.hpp"

// Sweeps that steer themselves, on made-up trials, decided by the code that decides real ones.
namespace aorta {

enum class Disturbance { normal, heavy_tails, spikes, drift };
inline constexpr std::array all_disturbances{Disturbance::normal, Disturbance::heavy_tails, Disturbance::spikes,
                                             Disturbance::drift};

// A machine on which a share of all trials takes 1.5 times as long, or with three speeds 1.5 or 2.2 times.
struct Speeds {
  std::size_t percent = 0;
  int count = 2;
  double spread = 0.02;
};
inline constexpr std::array<Speeds, 9> all_speeds{
    {{5}, {10}, {25}, {40}, {50}, {5, 3}, {25, 3}, {50, 3}, {.percent = 50, .spread = 0.002}}};

class SteeredSweep {
 public:
  // Nothing for a trial that fails.
  using Truth = std::function<std::optional<double>(const Cell&)>;

  SteeredSweep(Dice& dice, Disturbance kind, double spread) : dice_(dice), kind_(kind), spread_(spread) {}

  SteeredSweep(Dice& dice, const Speeds& speeds) : SteeredSweep(dice, Disturbance::normal, speeds.spread) {
    speeds_ = speeds;
  }

  Judging judging;
  std::int64_t most_rounds = 60;

  double noise() {
    const double draw = kind_ == Disturbance::heavy_tails ? heavy_(dice_.engine()) : normal_(dice_.engine());
    const bool is_slow = speeds_.percent > 0 && dice_.below(100) < speeds_.percent;
    return std::exp(spread_ * draw) * (kind_ == Disturbance::spikes && dice_.below(20) == 0 ? 1.5 : 1) *
           (is_slow ? (speeds_.count == 3 && dice_.below(2) == 0 ? 2.2 : 1.5) : 1);
  }

  Run run(const Strategy& strategy, const std::vector<Cell>& first, const Steering& steering, const Truth& truth) {
    Run run;
    run.recipe.steering = steering;
    run.recipe.trials = steering.bisect ? 200 : most_rounds;
    run.recipe.judging = judging;
    run.metric_id({"objective", "", Direction::lower, MetricRole::printed});
    run.manifest.steering.was_watched = true;
    for (const auto& cell : first) run.manifest.cells.push_back({cell});
    auto& cells = steering.bisect ? run.screened : run.cells;
    for (Decision decision;; record_decision(decision = strategy.decide(run), run.manifest)) {
      cells.resize(run.manifest.cells.size());
      for (std::size_t at = 0; at < cells.size(); ++at) cells[at].cell = run.manifest.cells[at];
      if (run.manifest.steering.is_over) return run;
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
                                    .started_at_us = ++clock_,
                                    .metrics = {{0, value.value_or(0) * level * noise()}}});
      }
      if (steering.bisect && !or_none(run.manifest.steering.bisection).symptom) run.cells = cells;
      run.assign_baselines();
    }
  }

  // Each cell is `step` times the one before.
  Run ladder(std::size_t count, double step, bool races) {
    return sweep(count, races, [&](const Cell& cell) { return std::pow(step, parse_number(cell.name).value_or(0)); });
  }

  // Cells "0", "1" and so on, each of which gives what `truth` says.
  Run sweep(std::size_t count, bool races, const Truth& truth) {
    std::vector<Cell> cells;
    for (std::size_t at = 0; at < count; ++at) cells.push_back({std::to_string(at)});
    return run(UntilSettled(), cells, {true, races}, truth);
  }

  Run bisect(std::unique_ptr<Suspects> suspects, const BisectSettings& ends, const Truth& truth) {
    const Bisection strategy(std::move(suspects));
    return run(strategy, strategy.first_cells(), {.until_settled = true, .bisect = ends}, truth);
  }

 private:
  Dice& dice_;
  Disturbance kind_;
  double spread_;
  Speeds speeds_;
  std::int64_t clock_ = 0;
  std::normal_distribution<double> normal_;
  std::student_t_distribution<double> heavy_{3};
};

inline double trials_in(const std::vector<StoredCell>& cells) {
  double trials = 0;
  for (const auto& cell : cells) trials += static_cast<double>(cell.trials.size());
  return trials;
}

inline std::string hash_of_number(std::size_t number) { return text_of("{:012}", number); }

// Commits 1 to `count` after the good 0. With `merges`, two lines of work go on side by side and meet now and then.
inline std::vector<Commit> made_up_commits(std::size_t count, bool merges) {
  std::vector<Commit> commits;
  for (std::size_t at = 1; at <= count; ++at) {
    const bool is_merge = merges && at > 2 && (at % 8 == 0 || at == count);
    auto& commit = commits.emplace_back(Commit{hash_of_number(at), {hash_of_number(at - (merges && at > 1 ? 2 : 1))}});
    if (is_merge) commit.parents.push_back(hash_of_number(at - 1));
  }
  return commits;
}

inline std::set<std::string> descendants_of(const std::string& hash, const std::vector<Commit>& commits) {
  std::set<std::string> found{hash};
  for (const auto& commit : commits) {
    if (std::ranges::any_of(commit.parents, [&](const std::string& parent) { return found.contains(parent); }))
      found.insert(commit.hash);
  }
  return found;
}

}  // namespace aorta
