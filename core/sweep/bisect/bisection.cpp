#include "core/sweep/bisect/bisection.hpp"

#include <cmath>

#include "core/judge/stopping/likeness.hpp"

namespace aorta {
namespace {

// Unless max_trials is given: how long the ends run for the sake of a failure that has not shown, and for a figure.
constexpr std::int64_t rounds_without_a_failure = 30;
constexpr std::int64_t rounds_without_a_change = 60;

// Where no trial passes or gives the figure, more of them will hardly help.
constexpr std::int64_t rounds_without_hope = 6;
// A difference that fresh trials rule out this early may only have been unlucky.
constexpr std::int64_t least_rounds_to_refute = 10;
// A commit's effect is taken for the whole change if it is within this factor of it.
constexpr double nearly_all = 0.8;

BisectionStage stage_of_like_ends(const Difference& found) {
  if (found.lacks_figure) return BisectionStage::ends_not_comparable;
  if (!found.is_ruled_out || found.may_fail_more) return BisectionStage::ends_not_told_apart;
  return found.is_better ? BisectionStage::bad_end_is_better : BisectionStage::ends_equal;
}

// The least and the most that a change can be, as the log of a ratio.
std::pair<double, double> size_range(const std::optional<Estimate>& estimate) {
  if (!estimate || estimate->low.value_or(0) <= 0) return {0, HUGE_VAL};
  const double low = std::log(estimate->low.value_or(1));
  const double high = std::log(estimate->high.value_or(1));
  return {std::max({low, -high, 0.0}), std::max(high, -low)};
}

// Works out one decision of a bisection. It first checks that the two ends differ, then narrows the suspects down one
// step at a time, and at last confirms what it found on fresh trials.
class NextStep {
 public:
  NextStep(const Run& run, const Suspects& suspects)
      : run_(run),
        suspects_(suspects),
        settings_(or_none(run.recipe.steering.bisect)),
        now_(std::max(next_round(run), run.recipe.profile_trials)),
        state_(run.manifest.steering.bisection.value_or(BisectionState{.step_from = now_})) {
    state_.result = {.steps = std::move(state_.result.steps)};
    outcome_.between_ends = or_none(state_.outcome).between_ends;
    // aorta 1.1 stored that only in words.
    if (state_.symptom && !state_.outcome) outcome_.between_ends = difference_of_ends().seen;
  }

  Decision decision() {
    if (state_.symptom || check_ends()) run_.manifest.steering.finals_from ? confirm(narrowing()) : narrow_down();
    state_.outcome = outcome_;
    next_.bisection = state_;
    return std::move(next_);
  }

 private:
  const StoredCell* stored(const Cell& cell) const {
    const auto found =
        std::ranges::find_if(run_.screened, [&](const StoredCell& each) { return each.cell.name == cell.name; });
    return found != run_.screened.end() ? &*found : nullptr;
  }
  std::size_t place(const Cell& cell) {
    if (const auto* known = stored(cell)) return static_cast<std::size_t>(known - run_.screened.data());
    next_.new_cells.push_back(cell);
    return run_.screened.size() + next_.new_cells.size() - 1;
  }
  Narrowing narrowing() const { return suspects_.follow(state_.result.steps); }
  std::int64_t rounds() const { return now_ - state_.step_from; }
  std::int64_t cap() const { return run_.recipe.trials - run_.recipe.profile_trials; }
  bool is_out_of_time() const {
    return run_.manifest.steering.seconds_spent > run_.recipe.steering.budget_seconds.value_or(HUGE_VAL);
  }
  Difference difference_of_ends() const {
    const auto& symptom = or_none(state_.symptom);
    return find_difference({run_, run_.screened[0], run_.screened[1]}, {symptom}, symptom.is_cure);
  }

  void run_round(std::vector<std::size_t> cells, const std::string& standing, std::size_t steps_left) {
    constexpr std::size_t usual_rounds = 20;
    std::ranges::sort(cells);
    next_.rounds = {now_,
                    now_ + std::clamp(cap() - rounds(), std::int64_t{1}, rounds_at_once(run_.recipe, cells.size()))};
    next_.standing = standing;
    next_.most_trials_left = 3 * usual_rounds * (steps_left + 1);
    next_.cells = std::move(cells);
  }

  bool stop_for_unusable(std::initializer_list<const StoredCell*> cells) {
    const auto* const* unusable =
        std::ranges::find_if(cells, [](const StoredCell* cell) { return why_unusable(*cell).has_value(); });
    if (unusable == cells.end()) return false;
    outcome_.stage = BisectionStage::cannot_run;
    outcome_.subject = (*unusable)->cell.name;
    outcome_.unusable = why_unusable(**unusable);
    return true;
  }

  // True once they are known to differ.
  bool check_ends() {
    const Question ends{run_, run_.screened[0], run_.screened[1], state_.step_from};
    if (stop_for_unusable({&ends.good, &ends.bad})) return false;
    const auto found = find_difference(ends, possible_symptoms(run_), !settings_.is_of_commits());
    outcome_.between_ends = found.seen;
    state_.symptom = found.symptom;
    if (found.symptom) state_.step_from = now_;
    if (found.symptom) return true;
    if (rounds() < std::min(patience_with_like_ends(found), cap()) && (rounds() == 0 || !is_out_of_time())) {
      run_round({0, 1}, "checking that the two ends differ", steps_left(narrowing()));
      return false;
    }
    outcome_.stage = both_ends_always_fail(run_) ? BisectionStage::ends_always_fail : stage_of_like_ends(found);
    outcome_.rounds = rounds();
    outcome_.is_out_of_time = is_out_of_time();
    return false;
  }

  // In rounds.
  std::int64_t patience_with_like_ends(const Difference& found) const {
    const bool good_end_never_passes = run_.screened[0].count(TrialVerdict::pass) == 0;
    if (good_end_never_passes && (both_ends_always_fail(run_) || (found.lacks_figure && !found.may_fail_more)))
      return rounds_without_hope;
    if (settings_.has_own_cap || found.may_fail_more) return cap();
    return found.is_ruled_out ? rounds_without_a_failure : rounds_without_a_change;
  }

  static std::size_t steps_left(const Narrowing& narrowing) {
    return static_cast<std::size_t>(std::ceil(std::log2(narrowing.left.size())));
  }

  void narrow_down() {
    const auto now = narrowing();
    if (!now.next) return open_finals(now);
    // Not the latest good commit, which may be better than the good end ever was.
    const Question question{run_, run_.screened[0], *stored(now.bad), state_.step_from};
    const auto& symptom = or_none(state_.symptom);
    if (const auto* subject = stored(*now.next); subject != nullptr && rounds() > 0) {
      // Part of a slowdown makes a commit the first to be worse, and does not make a set of variables enough.
      const auto found =
          find_likeness(question, symptom, *subject, settings_.is_of_commits() ? Likeness::bad : Likeness::good);
      if (found.is_settled || rounds() >= cap()) {
        state_.result.steps.push_back({subject->cell.name, found.likeness, rounds(), found.is_settled});
        state_.step_from = now_;
        return narrow_down();
      }
    }
    if (settings_.is_of_commits()) state_.result.candidates = now.left;
    const auto left = count_of(now.left.size(), settings_.is_of_commits() ? "commit" : "variable");
    if (stop_for_unusable({&question.good, &question.bad})) return;
    outcome_.stage = is_out_of_time() ? BisectionStage::out_of_budget : BisectionStage::narrowing;
    outcome_.suspects_left = now.left.size();
    outcome_.subject = now.next->name;
    if (is_out_of_time()) return;
    std::vector cells{place(*now.next)};
    if (symptom.kind != SymptomKind::failure) cells.insert(cells.end(), {0, place(now.bad)});
    run_round(cells, text_of("{} left; trying {}", left, abbreviate(now.next->name, 40)), steps_left(now));
  }

  void open_finals(const Narrowing& found) {
    state_.baseline = found.good.name;
    state_.step_from = next_.finals_from = now_;
    next_.finalists = {place(found.good), place(found.bad)};
    run_pair_afresh(next_.finalists, found);
    if (run_.recipe.profile_trials > 0) next_.rounds = {0, run_.recipe.profile_trials};
  }

  void run_pair_afresh(std::vector<std::size_t> pair, const Narrowing& found) {
    outcome_.stage = BisectionStage::confirming;
    outcome_.subject = found.bad.name;
    run_round(std::move(pair), text_of("comparing {} with {} afresh", abbreviate(found.bad.name, 40), found.good.name),
              0);
  }

  // Where a commit's effect is not the ends' difference, another commit has a part in that.
  ShareOfChange share_of_change(const Narrowing& found, const Difference& fresh) const {
    if (!settings_.is_of_commits() || or_none(state_.symptom).limit || found.bad.name == run_.screened[1].cell.name)
      return ShareOfChange::all;
    const auto [least, most] = size_range(fresh.estimate);
    const auto [ends_least, ends_most] = size_range(difference_of_ends().estimate);
    if (most < nearly_all * ends_least) return ShareOfChange::part;
    return nearly_all * least > ends_most ? ShareOfChange::more : ShareOfChange::all;
  }

  void confirm(const Narrowing& found) {
    const Question pair{run_, *stored(found.good), *stored(found.bad), state_.step_from};
    const auto& symptom = or_none(state_.symptom);
    const auto fresh = find_difference(pair, {symptom}, symptom.is_cure);
    const bool is_confirmed = fresh.symptom == symptom;
    const bool is_refuted =
        symptom.kind != SymptomKind::failure && fresh.is_ruled_out && rounds() >= least_rounds_to_refute;
    outcome_.unusable = why_unusable(pair.good) ? why_unusable(pair.good) : why_unusable(pair.bad);
    auto& result = state_.result;
    if (settings_.is_of_commits()) result.candidates = found.left;
    if (!is_confirmed && !is_refuted && !outcome_.unusable && rounds() < cap() && !is_out_of_time())
      return run_pair_afresh({place(found.good), place(found.bad)}, found);
    if (is_confirmed && found.is_found && settings_.is_of_commits()) result.first_bad = found.left.front();
    if (is_confirmed && !settings_.is_of_commits()) result.culprits = found.left;
    outcome_.stage = is_refuted ? BisectionStage::refuted : BisectionStage::not_confirmed;
    if (is_confirmed) outcome_.stage = BisectionStage::confirmed;
    outcome_.subject = found.bad.name;
    outcome_.found = found.found;
    outcome_.suspects_at_first = found.suspects_at_first;
    outcome_.on_fresh_trials = fresh.seen;
    outcome_.fresh_trials_differ = fresh.symptom.has_value();
    if (is_confirmed || is_refuted) outcome_.share = share_of_change(found, fresh);
  }

  const Run& run_;
  const Suspects& suspects_;
  const BisectSettings& settings_;
  std::int64_t now_;
  BisectionState state_;
  BisectionOutcome outcome_;
  Decision next_;
};

}  // namespace

Decision Bisection::decide(const Run& run) const { return NextStep(run, *suspects_).decision(); }

}  // namespace aorta
