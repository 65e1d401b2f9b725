#include "core/sweep/bisect/bisection.hpp"

#include <cmath>

#include "core/judge/likeness.hpp"

namespace aorta {
namespace {

// Unless max_trials is given: how long the ends run for the sake of a failure that has not shown, and for a figure.
constexpr std::int64_t rounds_without_a_failure = 30;
constexpr std::int64_t rounds_without_a_change = 60;

const char* verdict_on_like_ends(const Difference& found) {
  if (found.lacks_figure) return "The two ends cannot be compared";
  if (!found.is_ruled_out || found.may_fail_more) return "The two ends could not be told apart";
  return found.is_better ? "The bad end is not the worse one" : "The two ends do not differ";
}

// The least and the most that a change can be, as the log of a ratio.
std::pair<double, double> size_range(const std::optional<Estimate>& estimate) {
  if (!estimate || estimate->low.value_or(0) <= 0) return {0, HUGE_VAL};
  const double low = std::log(estimate->low.value_or(1));
  const double high = std::log(estimate->high.value_or(1));
  return {std::max({low, -high, 0.0}), std::max(high, -low)};
}

class NextStep {
 public:
  NextStep(const Run& run, const Suspects& suspects)
      : run_(run),
        suspects_(suspects),
        settings_(or_none(run.recipe.steering.bisect)),
        now_(std::max(next_round(run), run.recipe.profile_trials)),
        inquiry_(run.manifest.course.inquiry.value_or(Inquiry{.step_from = now_})) {
    inquiry_.result = {.steps = std::move(inquiry_.result.steps)};
  }

  Decision decision() {
    if (inquiry_.symptom || check_ends()) run_.manifest.course.finals_from ? confirm(lead()) : narrow_down();
    next_.inquiry = inquiry_;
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
  Lead lead() const { return suspects_.follow(inquiry_.result.steps, or_none(inquiry_.symptom).is_cure); }
  std::int64_t rounds() const { return now_ - inquiry_.step_from; }
  std::int64_t cap() const { return run_.recipe.trials - run_.recipe.profile_trials; }
  bool is_out_of_time() const {
    return run_.manifest.course.seconds_spent > run_.recipe.steering.budget_seconds.value_or(HUGE_VAL);
  }
  std::string ends_text() const {
    return text_of("Against {}, {} shows {}.", run_.screened[0].cell.name, run_.screened[1].cell.name,
                   inquiry_.difference);
  }

  void run_round(std::vector<std::size_t> cells, const std::string& standing, std::size_t steps_left) {
    constexpr std::size_t usual_rounds = 20;
    std::ranges::sort(cells);
    next_.rounds = {now_,
                    now_ + std::clamp(cap() - rounds(), std::int64_t{1}, rounds_at_once(run_.recipe, cells.size()))};
    next_.standing = standing;
    next_.most_trials_left = 3 * usual_rounds * (steps_left + 1);
    next_.cells = std::move(cells);
    inquiry_.result.text = text_of("The bisection has not ended: {}.", standing);
  }

  bool stop_for_unusable(std::initializer_list<const StoredCell*> cells) {
    const auto* const* unusable =
        std::ranges::find_if(cells, [](const StoredCell* cell) { return why_unusable(*cell).has_value(); });
    if (unusable == cells.end()) return false;
    inquiry_.result.text = text_of("The bisection needs {}, which cannot be run: {}", (*unusable)->cell.name,
                                   or_none(why_unusable(**unusable)));
    return true;
  }

  // True once they are known to differ.
  bool check_ends() {
    const Question ends{run_, run_.screened[0], run_.screened[1], inquiry_.step_from};
    if (stop_for_unusable({&ends.good, &ends.bad})) return false;
    const auto found = find_difference(ends, possible_symptoms(run_), !settings_.is_of_commits());
    inquiry_.difference = found.text;
    inquiry_.symptom = found.symptom;
    if (found.symptom) inquiry_.step_from = now_;
    if (found.symptom) return true;
    const auto patience = ends.good.count(TrialVerdict::pass) == 0 &&
                                  (both_ends_always_fail(run_) || (found.lacks_figure && !found.may_fail_more))
                              ? 6
                              : (settings_.has_own_cap || found.may_fail_more
                                     ? cap()
                                     : (found.is_ruled_out ? rounds_without_a_failure : rounds_without_a_change));
    if (rounds() < std::min(patience, cap()) && (rounds() == 0 || !is_out_of_time())) {
      run_round({0, 1}, "checking that the two ends differ", steps_left(lead()));
      return false;
    }
    if (both_ends_always_fail(run_)) {
      inquiry_.result.text =
          "Both ends fail every trial, so there is nothing to bisect. Mend the command, or name a good end at which it "
          "passes.";
      return false;
    }
    inquiry_.result.text = text_of(
        "{}, so there is nothing to bisect. {} A larger --{} looks for a rarer failure or a smaller change.{}",
        verdict_on_like_ends(found), ends_text(), is_out_of_time() ? "budget" : text_of("max-trials than {}", rounds()),
        settings_.is_of_commits()
            ? " Check too that the command runs the code in its working directory, and no installed copy."
            : "");
    return false;
  }

  static std::size_t steps_left(const Lead& lead) {
    return static_cast<std::size_t>(std::ceil(std::log2(lead.left.size())));
  }

  void narrow_down() {
    const auto now = lead();
    if (!now.next) return open_finals(now);
    // Not the latest good commit, which may be better than the good end ever was.
    const Question question{run_, run_.screened[0], *stored(now.bad), inquiry_.step_from};
    const auto& symptom = or_none(inquiry_.symptom);
    if (const auto* subject = stored(*now.next); subject != nullptr && rounds() > 0) {
      // Part of a slowdown makes a commit the first to be worse, and does not make a set of variables enough.
      const auto found =
          find_likeness(question, symptom, *subject, settings_.is_of_commits() ? Likeness::bad : Likeness::good);
      if (found.is_settled || rounds() >= cap()) {
        inquiry_.result.steps.push_back({subject->cell.name, found.likeness, rounds(), found.is_settled});
        inquiry_.step_from = now_;
        return narrow_down();
      }
    }
    if (settings_.is_of_commits()) inquiry_.result.candidates = now.left;
    const auto left = count_of(now.left.size(), settings_.is_of_commits() ? "commit" : "variable");
    if (stop_for_unusable({&question.good, &question.bad})) return;
    if (is_out_of_time()) {
      inquiry_.result.text =
          text_of("The budget ran out with {} left. {} A larger --budget goes on from here.", left, ends_text());
      return;
    }
    std::vector cells{place(*now.next)};
    if (symptom.kind != SymptomKind::failure) cells.insert(cells.end(), {0, place(now.bad)});
    run_round(cells, text_of("{} left; trying {}", left, abbreviate(now.next->name, 40)), steps_left(now));
  }

  void open_finals(const Lead& found) {
    inquiry_.baseline = found.good.name;
    inquiry_.step_from = next_.finals_from = now_;
    next_.finalists = {place(found.good), place(found.bad)};
    run_round(next_.finalists, text_of("comparing {} with {} afresh", abbreviate(found.bad.name, 40), found.good.name),
              0);
    if (run_.recipe.profile_trials > 0) next_.rounds = {0, run_.recipe.profile_trials};
  }

  // Where a commit's effect is not the ends' difference, another commit has a part in that.
  std::string what_is_left(const Lead& found, const Difference& fresh) const {
    const auto& symptom = or_none(inquiry_.symptom);
    if (!settings_.is_of_commits() || symptom.limit || found.bad.name == run_.screened[1].cell.name) return "";
    const auto [least, most] = size_range(fresh.estimate);
    const auto [ends_least, ends_most] =
        size_range(find_difference({run_, run_.screened[0], run_.screened[1]}, {symptom}, false).estimate);
    if (most < 0.8 * ends_least)
      return text_of("{} For the rest, bisect from {} to {}.", fresh.symptom ? " That is only part of the change." : "",
                     found.bad.name, run_.screened[1].cell.name);
    return least > 1.25 * ends_most ? " That is more than the ends differ by, so another commit undid some or all of "
                                      "it. If all, bisect from after that one."
                                    : "";
  }

  void confirm(const Lead& found) {
    const Question pair{run_, *stored(found.good), *stored(found.bad), inquiry_.step_from};
    const auto& symptom = or_none(inquiry_.symptom);
    const auto fresh = find_difference(pair, {symptom}, symptom.is_cure);
    const bool is_confirmed = fresh.symptom == symptom;
    const bool is_refuted = symptom.kind != SymptomKind::failure && fresh.is_ruled_out && rounds() >= 10;
    const auto unusable = why_unusable(pair.good) ? why_unusable(pair.good) : why_unusable(pair.bad);
    auto& result = inquiry_.result;
    if (settings_.is_of_commits()) result.candidates = found.left;
    if (!is_confirmed && !is_refuted && !unusable && rounds() < cap() && !is_out_of_time())
      return run_round({place(found.good), place(found.bad)},
                       text_of("comparing {} with {} afresh", abbreviate(found.bad.name, 40), found.good.name), 0);
    if (is_confirmed && found.is_found && settings_.is_of_commits()) result.first_bad = found.left.front();
    if (is_confirmed && !settings_.is_of_commits()) result.culprits = found.left;
    result.text =
        is_confirmed
            ? text_of("{}. On fresh trials against {}: {}. Between the two ends: {}.", found.finding, found.good.name,
                      fresh.text, inquiry_.difference)
            : text_of("Nothing is confirmed. {} The steps led to {}, but against {} it {}. {}", ends_text(),
                      found.bad.name, found.good.name,
                      unusable ? "cannot be compared: " + *unusable : "shows " + fresh.text,
                      is_refuted ? "The change may have come in several parts; a lower --threshold finds a small one."
                                 : "A larger --max-trials or --budget goes on from here.");
    if (is_confirmed || is_refuted) result.text += what_is_left(found, fresh);
  }

  const Run& run_;
  const Suspects& suspects_;
  const BisectSettings& settings_;
  std::int64_t now_;
  Inquiry inquiry_;
  Decision next_;
};

}  // namespace

Decision Bisection::decide(const Run& run) const { return NextStep(run, *suspects_).decision(); }

}  // namespace aorta
