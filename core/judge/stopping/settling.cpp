#include "core/judge/stopping/settling.hpp"

#include <cmath>
#include <map>

#include "core/judge/statistics/slow_trials.hpp"
#include "core/judge/thresholds.hpp"
#include "core/judge/verdicts/comparisons.hpp"
#include "core/judge/verdicts/objective.hpp"

namespace aorta {
namespace {

using Stops = std::vector<std::optional<Stop>>;

Samples objective_samples(const Run& run, const Judgement& judgement, std::size_t cell) {
  return judgement.objective ? metric_samples(run.cells[cell], *judgement.objective) : Samples();
}

bool has_had_its_chance(const Run& run, std::size_t cell) {
  const auto& own = run.cells[cell];
  return own.error || own.judged_trials() >= thresholds::least_trials_to_settle;
}

// One slow trial, or one over a limit, can be enough to rule a cell out. It takes more to rule a cell in.
bool has_run_enough_to_clear(const Run& run, std::size_t cell) {
  const auto& own = run.cells[cell];
  return own.count(TrialVerdict::pass) == 0 || own.judged_trials() >= thresholds::least_trials_to_clear;
}

bool are_requirements_settled(const Run& run, const Judgement& judgement, std::size_t cell) {
  const auto& check = judgement.cells[cell].requirements;
  return run.recipe.judging.requirements.empty() || !check.broken.empty() ||
         (check.doubtful.empty() && has_run_enough_to_clear(run, cell));
}

// No further trial would lift such a bias.
bool is_withheld_for_good(const Comparison& comparison) {
  const auto lasts = [](Bias bias) { return bias == Bias::less_work || bias == Bias::not_finite; };
  return comparison.withheld && (lasts(comparison.of_candidate) || lasts(comparison.of_baseline));
}

// Holm's correction lets one cell's verdict lean on the others'. With `alone`, it must hold whatever they do next.
bool is_objective_settled(const Run& run, const Judgement& judgement, std::size_t cell, bool alone) {
  const auto samples = objective_samples(run, judgement, cell);
  if (samples.empty()) return true;
  if (const auto* compared = find_comparison(judgement.cells[cell].comparisons, judgement.objective)) {
    if (is_withheld_for_good(*compared)) return has_run_enough_to_clear(run, cell);
    if (compared->has_doubtful_tail || compared->baseline_has_doubtful_tail) return false;
    if (compared->verdict != Verdict::worse && !has_run_enough_to_clear(run, cell)) return false;
    return compared->verdict == Verdict::same || (is_decided(compared->verdict) && (compared->stands_alone || !alone));
  }
  if (run.cells.size() > 1) return true;
  const auto [value, low, high] = estimate_centre(samples, run.looks());
  return high && *high - value <= run.recipe.judging.threshold * std::abs(value);
}

// A cell loses a race once a leader surely beats it. That stands only as long as a cell that beat it can still win: if
// the leader later shows slow trials, fails or breaks a requirement, the cells that it knocked out run again.
class Race {
 public:
  Race(const Run& run, const Judgement& judgement, const std::vector<bool>& running)
      : run_(run), judgement_(judgement), tails_(run.cells.size()) {
    std::vector<double> costs(run.cells.size());
    for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
      const auto& samples = samples_.emplace_back(objective_samples(run, judgement, cell));
      if (!running[cell] || samples.empty() || judgement.cells[cell].eligibility.is_out_for_good()) continue;
      field_.push_back(cell);
      tails_[cell] = find_slow_trials(samples, better(), threshold());
      costs[cell] = as_cost(estimate_centre(samples).value, better());
      if (is_sound(cell)) sound_.push_back(cell);
    }
    std::ranges::stable_sort(sound_, {}, [&](std::size_t cell) { return costs[cell]; });
    for (const auto cell : sound_) {
      if (!was_dropped(cell) && leaders_.size() < most_leaders) leaders_.push_back(cell);
    }
  }

  bool has_lost(std::size_t cell) const {
    if (!has_had_its_chance(run_, cell)) return false;
    if (!contains(field_, cell)) return true;
    return std::ranges::any_of(was_dropped(cell) ? sound_ : leaders_,
                               [&](std::size_t rival) { return surely_beats(rival, cell); });
  }

  // Whether the leader has a verdict, and every cell that is left is as good as it, or cannot win anyway.
  bool is_over(const Stops& stops) const {
    const auto is_out = [&](std::size_t cell) { return stops[cell] || !can_win(cell); };
    if (leaders_.empty()) return std::ranges::all_of(field_, is_out);
    const auto leader = leaders_.front();
    const auto* gain = find_comparison(judgement_.cells[leader].comparisons, judgement_.objective);
    if (gain != nullptr && gain->verdict == Verdict::inconclusive && !gain->withheld &&
        or_none(judgement_.best).cell == run_.cells[leader].cell.name)
      return false;
    return std::ranges::all_of(field_, [&](std::size_t cell) {
      if (is_out(cell)) return true;
      return has_run_enough_to_clear(run_, cell) && !may_be_often_slow(tails_[cell], tails_[leader], threshold()) &&
             (cell == leader || against(leader, cell).is_within(threshold()));
    });
  }

  bool can_win(std::size_t cell) const { return judgement_.cells[cell].eligibility.can_win(); }

 private:
  static constexpr std::size_t most_leaders = 3;

  Direction better() const { return run_.metrics[judgement_.objective.value_or(0)].better; }
  double threshold() const { return run_.recipe.judging.threshold; }
  bool was_dropped(std::size_t cell) const { return run_.cells[cell].cell.stopped == Stop::dropped; }
  Estimate against(std::size_t leader, std::size_t cell) const {
    return estimate_ratio(samples_[leader], samples_[cell], run_.looks());
  }

  // Failures, or a requirement that may not hold, can still cost a cell the prize, so it must knock no other out.
  bool is_sound(std::size_t cell) const {
    const auto& judged = judgement_.cells[cell];
    return judged.eligibility.is_sound() && judged.requirements.doubtful.empty();
  }

  bool surely_beats(std::size_t rival, std::size_t cell) const {
    if (rival == cell || may_be_often_slow(tails_[rival], tails_[cell], 0)) return false;
    const double alpha = alpha_against_a_leader(run_.cells.size());
    const auto estimate = against(rival, cell);
    return estimate.p <= alpha && estimate.rose == (better() == Direction::lower) && !estimate.is_within(threshold());
  }

  const Run& run_;
  const Judgement& judgement_;
  std::vector<Samples> samples_;
  std::vector<SlowTail> tails_;
  std::vector<std::size_t> field_;    // the cells that have a figure, and no flaw that is final
  std::vector<std::size_t> sound_;    // those of them that may knock others out, best first
  std::vector<std::size_t> leaders_;  // the first few of those that have not been dropped
};

}  // namespace

bool are_gates_settled(const Run& run, const Judgement& judgement, std::size_t cell) {
  return std::ranges::all_of(judgement.cells[cell].gates, [&](const GateResult& gate) {
    return gate.is_settled && (gate.status == GateStatus::tripped || has_run_enough_to_clear(run, cell));
  });
}

Stops settle_cells(const Run& run, const Judgement& judgement, const std::vector<bool>& running) {
  const auto is_settled = [&](std::size_t cell, bool alone) {
    return has_had_its_chance(run, cell) && is_objective_settled(run, judgement, cell, alone) &&
           are_gates_settled(run, judgement, cell) && are_requirements_settled(run, judgement, cell);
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
  Stops stops(running.size());
  bool is_over = true;
  for (std::size_t cell = 0; cell < running.size(); ++cell) {
    if (running[cell] && race.has_lost(cell) && are_gates_settled(run, judgement, cell)) stops[cell] = Stop::dropped;
    is_over &= !running[cell] || (has_had_its_chance(run, cell) && are_gates_settled(run, judgement, cell));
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

std::optional<SteeringEnd> find_steering_end(const Run& run) {
  const auto& steering = run.recipe.steering;
  if (!steering.is_on() || steering.bisect || steering.switches || run.is_unfinished()) return std::nullopt;
  SteeringEnd end{.has_figures = run.has_passing_trial() && choose_objective(run)};
  std::map<std::optional<Stop>, Strings> stopped_by;
  for (const auto& cell : run.cells) {
    stopped_by[cell.cell.stopped].push_back(cell.cell.name);
    end.trials += cell.judged_trials();
    end.rounds = std::max(end.rounds, cell.judged_trials());
  }
  if (stopped_by.contains(Stop::cap)) end.reason = Stop::cap;
  if (stopped_by.contains(Stop::budget)) end.reason = Stop::budget;
  end.dropped = stopped_by[Stop::dropped].size();
  if (end.reason == Stop::settled || !steering.until_settled) return end;
  end.not_settled = stopped_by[end.reason];
  // Outside a race, the baseline ran only for the sake of the others.
  if (end.not_settled.size() > 1 && !steering.races) std::erase(end.not_settled, run.cells[run.baseline].cell.name);
  return end;
}

}  // namespace aorta
