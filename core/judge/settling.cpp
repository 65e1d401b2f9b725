#include "core/judge/settling.hpp"

#include <cmath>
#include <map>

#include "core/judge/comparisons.hpp"
#include "core/judge/objective.hpp"
#include "support/display.hpp"

namespace aorta {
namespace {

using Stops = std::vector<std::optional<Stop>>;

Samples objective_samples(const Run& run, const Judgement& judgement, std::size_t cell) {
  return judgement.objective ? metric_samples(run.cells[cell], *judgement.objective) : Samples();
}

bool has_had_its_chance(const Run& run, std::size_t cell) {
  const auto& own = run.cells[cell];
  return own.error || own.judged_trials() >= least_trials_to_settle;
}

bool are_limits_settled(const CellJudgement& judged) {
  const auto& check = judged.requirements;
  return std::ranges::all_of(judged.gates, &GateResult::is_settled) &&
         (check.is_surely_broken || (check.broken.empty() && check.doubtful.empty()));
}

// Holm's correction lets one cell's verdict lean on the others'. With `alone`, it must hold whatever they do next.
bool is_objective_settled(const Run& run, const Judgement& judgement, std::size_t cell, bool alone) {
  const auto samples = objective_samples(run, judgement, cell);
  if (samples.empty()) return true;
  if (const auto* compared = find_comparison(judgement.cells[cell].comparisons, judgement.objective)) {
    if (compared->has_doubtful_tail || compared->baseline_has_doubtful_tail) return false;
    return compared->verdict == Verdict::same || (is_decided(compared->verdict) && (compared->stands_alone || !alone));
  }
  if (run.cells.size() > 1) return true;
  const auto [value, low, high] = estimate_centre(samples, run.looks());
  return high && *high - value <= run.recipe.judging.threshold * std::abs(value);
}

class Race {
 public:
  Race(const Run& run, const Judgement& judgement, const std::vector<bool>& running)
      : run_(run), judgement_(judgement) {
    for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
      samples_.push_back(objective_samples(run, judgement, cell));
      if (running[cell] && !samples_.back().empty() && !judgement.cells[cell].requirements.is_surely_broken)
        field_.push_back(cell);
    }
    // A failed trial, or a requirement that may not hold, can cost a cell the prize, so it must knock no other out.
    for (const auto cell : field_) least_unclean_ = std::min(least_unclean_, run.cells[cell].unclean_share());
    for (const auto cell : field_) {
      const auto& check = judgement.cells[cell].requirements;
      const auto* compared = find_comparison(judgement.cells[cell].comparisons, judgement.objective);
      if (compared != nullptr && compared->has_doubtful_tail) continue;
      if (can_win(cell) && check.broken.empty() && check.doubtful.empty()) leaders_.push_back(cell);
    }
    std::vector<double> costs(run.cells.size());
    for (const auto cell : leaders_) costs[cell] = as_cost(estimate_centre(samples_[cell]).value, better());
    std::ranges::stable_sort(leaders_, {}, [&](std::size_t cell) { return costs[cell]; });
    leaders_.resize(std::min(leaders_.size(), most_leaders));
  }

  bool has_lost(std::size_t cell) const {
    if (!has_had_its_chance(run_, cell)) return false;
    if (!contains(field_, cell)) return true;
    const double alpha = 0.05 / static_cast<double>(std::max<std::size_t>(run_.cells.size(), 2) - 1);
    return std::ranges::any_of(leaders_, [&](std::size_t leader) {
      const auto estimate = against(leader, cell);
      return leader != cell && estimate.p <= alpha && estimate.rose == (better() == Direction::lower) &&
             !estimate.is_within(run_.recipe.judging.threshold);
    });
  }

  // Whether the leader has a verdict, and every cell that is left is as good as it, or cannot win anyway.
  bool is_over(const Stops& stops) const {
    const auto* gain = leaders_.empty()
                           ? nullptr
                           : find_comparison(judgement_.cells[leaders_.front()].comparisons, judgement_.objective);
    if (gain != nullptr && gain->verdict == Verdict::inconclusive && !gain->withheld &&
        or_none(judgement_.best).cell == run_.cells[leaders_.front()].cell.name)
      return false;
    return std::ranges::all_of(field_, [&](std::size_t cell) {
      if (stops[cell] || !can_win(cell)) return true;
      return !leaders_.empty() && has_had_its_chance(run_, cell) &&
             (cell == leaders_.front() || against(leaders_.front(), cell).is_within(run_.recipe.judging.threshold));
    });
  }

  bool can_win(std::size_t cell) const { return run_.cells[cell].unclean_share() <= least_unclean_; }

 private:
  static constexpr std::size_t most_leaders = 3;

  Direction better() const { return run_.metrics[judgement_.objective.value_or(0)].better; }
  Estimate against(std::size_t leader, std::size_t cell) const {
    return estimate_ratio(samples_[leader], samples_[cell], run_.looks());
  }

  const Run& run_;
  const Judgement& judgement_;
  std::vector<Samples> samples_;
  std::vector<std::size_t> field_;
  std::vector<std::size_t> leaders_;
  double least_unclean_ = 1;
};

}  // namespace

Stops settle_cells(const Run& run, const Judgement& judgement, const std::vector<bool>& running) {
  const auto is_settled = [&](std::size_t cell, bool alone) {
    return has_had_its_chance(run, cell) && is_objective_settled(run, judgement, cell, alone) &&
           are_limits_settled(judgement.cells[cell]);
  };
  bool is_last_round = true;
  for (std::size_t cell = 0; cell < running.size(); ++cell) is_last_round &= !running[cell] || is_settled(cell, false);
  Stops stops(running.size());
  for (std::size_t cell = 0; cell < running.size(); ++cell) {
    if (running[cell] && (is_last_round || is_settled(cell, true))) stops[cell] = Stop::settled;
  }
  return stops;
}

Stops race_cells(const Run& run, const Judgement& judgement, const std::vector<bool>& running) {
  const Race race(run, judgement, running);
  const auto are_gates_settled = [&](std::size_t cell) {
    return std::ranges::all_of(judgement.cells[cell].gates, &GateResult::is_settled);
  };
  Stops stops(running.size());
  bool is_over = true;
  for (std::size_t cell = 0; cell < running.size(); ++cell) {
    if (running[cell] && race.has_lost(cell) && are_gates_settled(cell)) stops[cell] = Stop::dropped;
    is_over &= !running[cell] || (has_had_its_chance(run, cell) && are_gates_settled(cell));
  }
  if (!is_over || !race.is_over(stops)) return stops;
  for (std::size_t cell = 0; cell < running.size(); ++cell) {
    if (running[cell] && !stops[cell]) stops[cell] = race.can_win(cell) ? Stop::settled : Stop::dropped;
  }
  return stops;
}

bool wants_only_the_best(const Run& run, const Judgement& judgement) {
  return run.recipe.steering.races || (!run.recipe.judging.equal_params && has_had_its_chance(run, run.baseline) &&
                                       objective_samples(run, judgement, run.baseline).empty());
}

std::optional<Halt> describe_halt(const Run& run) {
  const auto& steering = run.recipe.steering;
  if (!steering.is_on() || steering.bisect || run.is_unfinished()) return std::nullopt;
  std::map<std::optional<Stop>, Strings> names;
  std::size_t trials = 0;
  std::size_t rounds = 0;
  std::size_t passed = 0;
  for (const auto& cell : run.cells) {
    names[cell.cell.stopped].push_back(cell.cell.name);
    trials += cell.judged_trials();
    rounds = std::max(rounds, cell.judged_trials());
    passed += cell.count(TrialVerdict::pass);
  }
  auto how_far = text_of("after {} and {}", count_of(rounds, "round"), count_of(trials, "trial"));
  if (names.contains(Stop::dropped))
    how_far += text_of(", with {} dropped", count_of(names[Stop::dropped].size(), "cell"));
  const auto open = [&](Stop stop) {
    auto cells = names[stop];
    if (cells.size() > 1 && !steering.races) std::erase(cells, run.cells[run.baseline].cell.name);
    return steering.until_settled ? text_of(" Not settled: {}.", list_words(cells, 4)) : "";
  };
  if (names.contains(Stop::budget))
    return Halt{Stop::budget,
                text_of("The budget ran out {}.{} A larger --budget goes on from here.", how_far, open(Stop::budget))};
  if (!names.contains(Stop::cap)) {
    const bool has_figures = passed > 0 && choose_objective(run);
    return Halt{Stop::settled,
                text_of("{} {}.", has_figures ? "Settled" : "Stopped, with nothing to compare,", how_far)};
  }
  if (!steering.until_settled) return Halt{Stop::cap, "All trials ran within the budget."};
  return Halt{Stop::cap, text_of("Reached {} {}.{} A larger --{} goes on from here.",
                                 steering.is_capped_by_trials ? "its trials" : "max_trials", how_far, open(Stop::cap),
                                 steering.is_capped_by_trials ? "trials" : "max-trials")};
}

}  // namespace aorta
