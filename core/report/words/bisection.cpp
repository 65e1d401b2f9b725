#include "core/report/words/bisection.hpp"

#include "core/report/words/figures.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

std::string describe_observation(Observation observation) {
  auto& change = observation.change;
  if (observation.is_of_kernels) change.metric.name = "time in the kernels " + change.metric.name;
  switch (observation.seen) {
    case Sighting::failures:
      return text_of("{} of {} trials failing, against {} of {}", or_none(observation.bad_failed).events,
                     or_none(observation.bad_failed).trials, or_none(observation.good_failed).events,
                     or_none(observation.good_failed).trials);
    case Sighting::no_figure:
      if (observation.good_has_figure == observation.bad_has_figure)
        return text_of("no {} at either end", noun_of(change.metric));
      return text_of("no {} at the {} end", noun_of(change.metric), observation.good_has_figure ? "bad" : "good");
    case Sighting::unclear: return describe_change(change);
    case Sighting::better: return describe_amount(change) + ", which is better";
    case Sighting::different: break;
  }
  return describe_amount(change);
}

std::string describe_observations(const Observations& observations) {
  Strings texts;
  for (const auto& each : observations) texts.push_back(describe_observation(each));
  return texts.empty() ? "no failure" : list_words(texts, 3);
}

class BisectionWords {
 public:
  BisectionWords(const BisectionState& state, const Run& run)
      : state_(state),
        outcome_(or_none(state.outcome)),
        good_end_(run.screened.at(0).cell.name),
        bad_end_(run.screened.at(1).cell.name),
        is_of_commits_(or_none(run.recipe.steering.bisect).is_of_commits()) {}

  std::string text() const {
    switch (outcome_.stage) {
      case BisectionStage::checking_ends: return "The bisection has not ended: checking that the two ends differ.";
      case BisectionStage::narrowing:
        return text_of("The bisection has not ended: {} left; trying {}.", left(), abbreviate(outcome_.subject, 40));
      case BisectionStage::confirming:
        return text_of("The bisection has not ended: comparing {} with {} afresh.", abbreviate(outcome_.subject, 40),
                       state_.baseline);
      case BisectionStage::cannot_run:
        return text_of("The bisection needs {}, which cannot be run: {}", outcome_.subject, why_unusable());
      case BisectionStage::ends_always_fail:
        return "Both ends fail every trial, so there is nothing to bisect. Mend the command, or name a good end at "
               "which it passes.";
      case BisectionStage::ends_not_comparable: return nothing_to_bisect("The two ends cannot be compared");
      case BisectionStage::ends_not_told_apart: return nothing_to_bisect("The two ends could not be told apart");
      case BisectionStage::bad_end_is_better: return nothing_to_bisect("The bad end is not the worse one");
      case BisectionStage::ends_equal: return nothing_to_bisect("The two ends do not differ");
      case BisectionStage::out_of_budget:
        return text_of("The budget ran out with {} left. {} A larger --budget goes on from here.", left(), ends());
      case BisectionStage::not_confirmed: return unconfirmed("A larger --max-trials or --budget goes on from here.");
      case BisectionStage::refuted:
        return unconfirmed("The change may have come in several parts; a lower --threshold finds a small one.") +
               rest();
      case BisectionStage::confirmed: break;
    }
    return text_of("{}. On fresh trials against {}: {}. Between the two ends: {}.{}",
                   is_of_commits_ ? commits_found() : variables_found(), state_.baseline,
                   describe_observations(outcome_.on_fresh_trials), describe_observations(outcome_.between_ends),
                   rest());
  }

 private:
  std::string left() const { return count_of(outcome_.suspects_left, is_of_commits_ ? "commit" : "variable"); }

  std::string ends() const {
    return text_of("Against {}, {} shows {}.", good_end_, bad_end_, describe_observations(outcome_.between_ends));
  }

  std::string why_unusable() const {
    return or_none(outcome_.unusable).empty() ? "its command could not be run" : or_none(outcome_.unusable);
  }

  std::string nothing_to_bisect(std::string_view reason) const {
    return text_of(
        "{}, so there is nothing to bisect. {} A larger --{} looks for a rarer failure or a smaller change.{}", reason,
        ends(), outcome_.is_out_of_time ? "budget" : text_of("max-trials than {}", outcome_.rounds),
        is_of_commits_ ? " Check too that the command runs the code in its working directory, and no installed copy."
                       : "");
  }

  std::string unconfirmed(std::string_view advice) const {
    const auto seen = outcome_.unusable ? "cannot be compared: " + why_unusable()
                                        : "shows " + describe_observations(outcome_.on_fresh_trials);
    return text_of("Nothing is confirmed. {} The steps led to {}, but against {} it {}. {}", ends(), outcome_.subject,
                   state_.baseline, seen, advice);
  }

  std::string commits_found() const {
    Strings commits;
    for (const auto& each : outcome_.found)
      commits.push_back(text_of("{} \"{}\"", each.name, abbreviate(or_none(each.detail), 80)));
    if (commits.size() == 1)
      return text_of("The first bad commit is {}{}", outcome_.found.front().is_merge ? "the merge " : "",
                     commits.front());
    return text_of("The first bad commit is one of {}, of which all but the last could not be built or run: {}",
                   commits.size(), join(commits, ", "));
  }

  std::string variables_found() const {
    Strings settings;
    for (const auto& each : outcome_.found)
      settings.push_back(each.detail ? text_of("{}={}", each.name, abbreviate(*each.detail, 80))
                                     : each.name + " unset");
    const std::string verb = or_none(state_.symptom).is_cure ? "cure" : "cause";
    return text_of("Of {}, {} {}", count_of(outcome_.suspects_at_first, "difference"), list_words(settings, 20),
                   verb + (settings.size() > 1 ? " it together" : "s it"));
  }

  // Where a commit's effect is not the ends' difference, another commit has a part in that.
  std::string rest() const {
    if (outcome_.share == ShareOfChange::all) return "";
    if (outcome_.share == ShareOfChange::more)
      return " That is more than the ends differ by, so another commit undid some or all of it. If all, bisect from "
             "after that one.";
    return text_of("{} For the rest, bisect from {} to {}.",
                   outcome_.fresh_trials_differ ? " That is only part of the change." : "", outcome_.subject, bad_end_);
  }

  const BisectionState& state_;
  const BisectionOutcome& outcome_;
  const std::string& good_end_;
  const std::string& bad_end_;
  bool is_of_commits_;
};

}  // namespace

std::string describe_bisection(const BisectionState& state, const Run& run) {
  return state.outcome ? BisectionWords(state, run).text() : state.result.text;
}

}  // namespace aorta
