#include "core/sweep/until_settled.hpp"

#include <cmath>

#include "core/judge/judge.hpp"
#include "core/judge/stopping/settling.hpp"

namespace aorta {
namespace {

// Judging a run takes time in proportion to its trials. A long one is therefore judged only after it has grown by this
// share, which keeps the total in proportion too, and overshoots by no more than that.
constexpr double growth_between_looks = 0.03;

class NextRound {
 public:
  explicit NextRound(const Run& run) : run_(run), recipe_(run.recipe), judgement_(judge_run(run)) {
    for (const auto& cell : run.cells) {
      // A cap or a budget may have been raised since it stopped a cell.
      const bool has_stopped = cell.cell.stopped == Stop::settled || cell.cell.stopped == Stop::dropped;
      stops_.push_back(has_stopped ? cell.cell.stopped : std::nullopt);
    }
    if (recipe_.steering.until_settled) stop_what_is_settled();
    for (std::size_t cell = 0; cell < stops_.size(); ++cell) {
      if (stops_[cell]) continue;
      if (run.cells[cell].error) stops_[cell] = Stop::dropped;
      if (!stops_[cell] && trials_left(cell) <= 0) stops_[cell] = Stop::cap;
      if (!stops_[cell]) runners_.push_back(cell);
    }
    add_baselines();
    // A baseline ran for the sake of its cells, so it stops for their reason.
    for (std::size_t cell = 0; cell < stops_.size(); ++cell) {
      const auto baseline = run.cells[cell].baseline;
      if (!recipe_.steering.races && stops_[cell] == Stop::cap && baseline && stops_[*baseline] == Stop::settled)
        stops_[*baseline] = Stop::cap;
    }
  }

  Decision decision() {
    Decision next;
    std::int64_t most_left = 0;
    std::int64_t least_left = INT64_MAX;  // a baseline may run past its cap, for the sake of its cells
    std::vector<const StoredCell*> cells;
    for (const auto cell : runners_) {
      cells.push_back(&run_.cells[cell]);
      most_left = std::max(most_left, trials_left(cell));
      if (trials_left(cell) > 0) least_left = std::min(least_left, trials_left(cell));
    }
    const auto from = next_round(run_);
    const auto rounds = cells.empty() ? 0 : std::min({rounds_before_the_next_look(cells, from), least_left, most_left});
    next.rounds = {from, from + rounds};
    next.most_trials_left = cells.size() * static_cast<std::size_t>(most_left);
    const bool can_pay = groups_within_budget(cells) >= 1;
    for (const auto cell : runners_) {
      if (can_pay) next.cells.push_back(place_of(run_, run_.cells[cell]));
      if (!can_pay && stops_[cell] != Stop::dropped) stops_[cell] = Stop::budget;
    }
    for (std::size_t cell = 0; cell < stops_.size(); ++cell) {
      if (const auto stop = stops_[cell]) next.stops.emplace_back(place_of(run_, run_.cells[cell]), *stop);
    }
    next.standing =
        text_of("{}{} of {} still running", judgement_.best ? text_of("leader {}; ", judgement_.best->cell) : "",
                runners_.size(), count_of(run_.cells.size(), "cell"));
    return next;
  }

 private:
  // Enough to keep every device busy. It is more in a long sweep, and where trials start ahead, which only gains if
  // several are wanted at once; but those extra rounds never take more than half of what is left of a budget.
  std::int64_t rounds_before_the_next_look(const std::vector<const StoredCell*>& cells, std::int64_t so_far) const {
    const auto least = rounds_at_once(recipe_, cells.size());
    const auto of_a_wave = size_of_a_wave(run_) / cells.size();
    const double wanted = std::max(static_cast<double>(of_a_wave), growth_between_looks * static_cast<double>(so_far));
    const double groups = std::min(wanted / static_cast<double>(least), groups_within_budget(cells) / 2);
    return least * std::max<std::int64_t>(1, static_cast<std::int64_t>(groups));
  }

  std::int64_t trials_left(std::size_t cell) const {
    return recipe_.trials - std::ranges::count(run_.cells[cell].trials, false, &StoredTrial::is_screening);
  }

  void stop_what_is_settled() {
    const bool is_race = wants_only_the_best(run_, judgement_);
    std::vector<bool> running;
    for (auto& stop : stops_) {
      if (is_race && stop == Stop::dropped) stop.reset();
      running.push_back(!stop);
    }
    const auto found = (is_race ? race_cells : settle_cells)(run_, judgement_, running);
    for (std::size_t cell = 0; cell < stops_.size(); ++cell) stops_[cell] = stops_[cell] ? stops_[cell] : found[cell];
  }

  // In a race that is only for the sake of a gate, or until the leader's gain is settled.
  bool needs_baseline(std::size_t cell) const {
    const auto& judged = judgement_.cells[cell];
    if (!wants_only_the_best(run_, judgement_) || !are_gates_settled(run_, judgement_, cell)) return true;
    const auto* compared = find_comparison(judged.comparisons, judgement_.objective);
    return compared != nullptr && compared->verdict == Verdict::inconclusive &&
           or_none(judgement_.best).cell == run_.cells[cell].cell.name;
  }

  void add_baselines() {
    for (const auto cell : std::vector(runners_)) {
      const auto baseline = run_.cells[cell].baseline;
      if (!baseline || run_.cells[*baseline].error || contains(runners_, *baseline) || !needs_baseline(cell)) continue;
      if (!recipe_.steering.until_settled) continue;
      runners_.push_back(*baseline);
      if (stops_[*baseline] != Stop::dropped) stops_[*baseline].reset();
    }
    std::ranges::sort(runners_);
  }

  // How many more times the budget pays for the rounds that run at once. Every cell gets one trial, whatever it is.
  double groups_within_budget(const std::vector<const StoredCell*>& cells) const {
    const auto budget = recipe_.steering.budget_seconds;
    if (!budget || cells.empty()) return HUGE_VAL;
    if (std::ranges::any_of(cells, [](const StoredCell* cell) { return cell->judged_trials() == 0; })) return 1;
    const auto at_once = recipe_.scaling.devices.empty() && !recipe_.scaling.on_slurm
                             ? std::min(recipe_.scaling.lanes(), std::ssize(cells))
                             : 1;
    const double seconds = seconds_of_a_round(run_, cells) / static_cast<double>(at_once);
    return (*budget - run_.manifest.steering.seconds_spent) / std::max(seconds, 1e-9);
  }

  const Run& run_;
  const Recipe& recipe_;
  Judgement judgement_;
  std::vector<std::optional<Stop>> stops_;
  std::vector<std::size_t> runners_;
};

}  // namespace

Decision UntilSettled::decide(const Run& run) const { return NextRound(run).decision(); }

double seconds_of_a_round(const Run& run, const std::vector<const StoredCell*>& cells) {
  // What no trial's own time holds: servers' starts, prepare, and reading the profilers' files.
  double untimed = (run.manifest.steering.seconds_spent - run.manifest.steering.seconds_setting_up) *
                   static_cast<double>(run.recipe.scaling.lanes());
  double trials = 0;
  for (const auto* list : {&run.cells, &run.screened}) {
    for (const auto& cell : *list) {
      for (const auto& trial : cell.trials) {
        untimed -= trial.is_screening ? 0 : trial.wall_seconds;
        trials += trial.is_screening ? 0 : 1;
      }
    }
  }
  double seconds = static_cast<double>(cells.size()) * std::max(untimed, 0.0) / std::max(trials, 1.0);
  for (const auto* cell : cells) {
    for (const auto& trial : cell->trials) seconds += trial.wall_seconds / static_cast<double>(cell->trials.size());
  }
  return seconds;
}

}  // namespace aorta
