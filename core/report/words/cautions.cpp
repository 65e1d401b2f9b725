#include "core/report/words/cautions.hpp"

#include <cmath>

#include "core/measure/ranks.hpp"
#include "core/recipe/switches.hpp"
#include "core/report/words/figures.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

std::string of_passed(const cautions::AmongPassed& seen) {
  return text_of("{} of {}", seen.events, count_of(seen.trials, seen.are_all_trials ? "trial" : "passing trial"));
}

std::string list_detectors(Strings detectors) {
  std::ranges::replace(detectors, std::string(), std::string("it could not be started"));
  return list_words(detectors, 3);
}

const char* left_out(bool others_passed) { return others_passed ? ", and the figures leave them out" : ""; }

// Has a sentence for each kind of caution. The compiler refuses a kind that has none.
class CautionWords {
 public:
  CautionWords(const Caution& caution, const Run& run) : caution_(caution), run_(run) {}

  std::string operator()(const cautions::Recorded& fact) const { return fact.text; }

  std::string operator()(const cautions::Incomplete& fact) const {
    const auto how_far = fact.trials_planned ? text_of("{} of {}{} trials have run", fact.trials_run,
                                                       fact.may_stop_early ? "up to " : "", *fact.trials_planned)
                                             : text_of("it had not ended after {}",
                                                       count_of(static_cast<std::size_t>(fact.trials_run), "trial"));
    return text_of("incomplete: {}. Run the same command again to resume it.", how_far);
  }

  std::string operator()(const cautions::SurplusTrials& fact) const {
    return text_of(
        "the reports leave out {} from an earlier run, because the sweep now asks for {} a cell. To include them, run "
        "it with {} {}.",
        count_of(fact.left_out, "stored trial"), fact.trials_asked,
        fact.stops_after_events ? "--max-trials" : "--trials", fact.trials_stored);
  }

  std::string operator()(const cautions::DamagedTrial& fact) const {
    return text_of("a damaged trial is left out{}: {}",
                   fact.can_be_redone ? ", and running the sweep again will redo it" : "", fact.text);
  }

  std::string operator()(const cautions::RawFilesMissing& fact) const {
    return text_of("the raw files of {} were not kept or cannot be read, so their GPU figures are left out. {}",
                   count_of(fact.trials, "trial"), fact.text);
  }

  std::string operator()(const cautions::InputChanged& fact) const {
    return text_of("'{}' changed during the sweep, so its trials did not all run alike", fact.file);
  }

  std::string operator()(const cautions::OneSideCounted& /*fact*/) const {
    return "times are not compared, nor any figures that the command printed, because only one side's were taken while "
           "counters were collected. Record both alike, or add a pass without counters.";
  }

  std::string operator()(const cautions::UnlikeFilters& fact) const {
    return text_of(
        "GPU time and kernels are not compared, because the two sides have different filters ({} against {}). Run both "
        "with one filter, or compare their raw files.",
        abbreviate(fact.baseline, 100), abbreviate(fact.candidate, 100));
  }

  std::string operator()(const cautions::UnlikeDefinitions& fact) const {
    auto names = fact.metrics;
    if (fact.step_time) names.insert(names.begin(), "the step time");
    return text_of("the two recipes define {} differently", abbreviate(join(names, ", "), 200));
  }

  std::string operator()(const cautions::SetupFailed& fact) const { return in_cells() + fact.text; }

  std::string operator()(const cautions::TrialsFailed& fact) const {
    return text_of("{}{} failed ({}){}", in_cells(), of_trials(fact.failed), list_detectors(fact.detectors),
                   left_out(fact.others_passed));
  }

  std::string operator()(const cautions::TrialsTimedOut& fact) const {
    return text_of("{}{} timed out{}{}", in_cells(), of_trials(fact.timed_out), left_out(fact.others_passed),
                   fact.others_passed ? ", though they may be the slowest" : "");
  }

  std::string operator()(const cautions::TrialsErred& fact) const {
    return text_of("{}{} ended in an error ({}){}", in_cells(), of_trials(fact.erred), list_detectors(fact.detectors),
                   left_out(fact.others_passed));
  }

  std::string operator()(const cautions::CutRecording& fact) const {
    return text_of("{}the recording is cut short in {}, so the GPU figures {}", in_cells(), of_passed(fact.cut),
                   fact.figures_are_too_low ? "are too low" : "leave those out");
  }

  std::string operator()(const cautions::TwoCollectors& fact) const {
    return text_of(
        "{}the kernels that are listed, compared and gated are those of the collector '{}'. Those of {} count only in "
        "its own totals; aorta analyze --collect {} lists them",
        in_one_cell(), fact.used, list_words(fact.others, 3), fact.others.front());
  }

  std::string operator()(const cautions::ProfilerDistorts& fact) const {
    return text_of(
        "{}the profilers change {} by {}. The verdict is from the bare trials, and the causes may be distorted",
        in_one_cell(), noun_of(fact.metric), change_text(fact.ratio, {}, {}));
  }

  std::string operator()(const cautions::PartialMetric& fact) const {
    return text_of("{}only {} gave {}", in_cells(), of_passed(fact.gave_it), fact.metric);
  }

  std::string operator()(const cautions::SlowTrials& fact) const {
    return text_of(
        "{}{} had a far worse {} than the rest, by up to {:.1f} times. The typical value hardly counts such "
        "trials, but they move the mean by {}",
        in_cells(), of_trials(fact.slow), noun_of(fact.metric), fact.worst, change_text(fact.mean_ratio, {}, {}));
  }

  std::string operator()(const cautions::SideBySide& fact) const {
    return text_of("{}up to {} trials ran side by side, {}", in_one_cell(), fact.trials_at_once,
                   fact.shared_a_device ? "and competed for the host and its GPUs"
                                        : "each on its own GPU, but sharing the host's cores and links");
  }

  std::string operator()(const cautions::DetectorWarned& fact) const {
    if (fact.detector.starts_with(idle_switch_prefix))
      return text_of("{}the switch {} had no effect on this program", in_one_cell(),
                     fact.detector.substr(idle_switch_prefix.size()));
    return text_of("{}{} fired in {}", in_one_cell(), fact.detector, of_passed(fact.fired));
  }

  std::string operator()(const cautions::TrialNote& fact) const {
    return in_one_cell() + abbreviate(fact.text, 500) + (fact.seen ? text_of(" (in {})", of_passed(*fact.seen)) : "");
  }

  std::string operator()(const cautions::FurtherNotes& fact) const {
    return text_of("{}its notes in the reports have {} more", in_one_cell(), fact.count);
  }

  std::string operator()(const cautions::LessWork& fact) const {
    const auto how = describe_shortfall(fact.shortfall);
    if (!fact.rules_it_out) return text_of("{} may have done less work: {}.", cell(), how);
    return text_of(
        "{} did less work: {}. If it does finish its job, add a pattern with required_for_pass that shows so.", cell(),
        how);
  }

  std::string operator()(const cautions::RequirementBrokenAtTimes& fact) const {
    return text_of("{} meets {} only in its typical trials, or within the noise. Every trial must meet it.", cell(),
                   list_requirements(fact.requirements));
  }

  std::string operator()(const cautions::RequirementWithinNoise& fact) const {
    return text_of("{} meets {} only within the noise.{}", cell(), list_requirements(fact.requirements),
                   describe_advice(fact.advice));
  }

  std::string operator()(const cautions::RanApart& fact) const {
    const auto sentence = [](std::string_view what, std::string_view fix) {
      return text_of("{}, so a change in the machine between them can pass for an effect. {}", what, fix);
    };
    if (fact.how == cautions::Apart::sequential_order)
      return sentence("the cells ran one after another and not in the same rounds", "--order interleaved pairs them.");
    if (fact.how == cautions::Apart::separate_runs)
      return sentence("the two sides ran at different times", "To rule that out, run both as cells of one sweep.");
    return sentence(
        text_of("{} and {} ran at different times and not in the same rounds", cell(), or_none(fact.baseline)),
        "--fresh runs them together.");
  }

  std::string operator()(const cautions::Drift& fact) const {
    return text_of("drift: {} moved by {:+.1f}% from the first third of the trials to the last. {}", fact.metric,
                   100 * (fact.ratio - 1),
                   fact.is_paired ? "Comparisons within rounds cancel most of it, but the means include it."
                                  : "The cells did not run in shared rounds, so it can pass for an effect.");
  }

  std::string operator()(const cautions::SlowFirstTrial& fact) const {
    Strings cells;
    for (const auto& [name, ratio] : fact.ratios) cells.push_back(text_of("{} ({:+.0f}%)", name, 100 * (ratio - 1)));
    return text_of("slow first trial: in {}, trial 0 {} than the rest in {}. A warm-up (warmup: {}) discards it.",
                   fact.metric.name, fact.metric.is_time() ? "took longer" : "was worse",
                   abbreviate(join(cells, ", "), 300), fact.warmup);
  }

  std::string operator()(const cautions::CarriesOver& fact) const {
    return text_of(
        "carry-over: a trial that follows {} has {:.1f}% {} {} than one that follows another cell, so the order of the "
        "trials can pass for an effect. Restore the machine's state in 'prepare', such as with a pause to cool down, "
        "or use --order sequential.",
        fact.from_cell, 100 * std::abs(fact.factor - 1), fact.factor > 1 ? "higher" : "lower", fact.metric);
  }

  std::string operator()(const cautions::MixedHardware& fact) const {
    return text_of(
        "mixed hardware: the cells ran trial {} on different hosts or devices, and a difference between those can pass "
        "for an effect.",
        number_spans(fact.rounds));
  }

  std::string operator()(const cautions::SameAsBaseline& fact) const {
    return text_of(
        "same as the baseline in effect: {}. The command is equal, and any variable that differs was already set to "
        "that value when aorta started.",
        abbreviate(join(fact.cells, ", "), 300));
  }

  std::string operator()(const cautions::NoCellMeetsRequirements& fact) const {
    return text_of("no cell meets the requirements, so none is the best. {} breaks {}.", fact.example,
                   list_requirements(fact.broken));
  }

  std::string operator()(const cautions::ObjectiveReplaced& fact) const {
    return text_of("the cells are judged by {}, because too few of them gave {}.", fact.objective, fact.declared);
  }

  std::string operator()(const cautions::ServersKept& /*fact*/) const {
    return "each server was kept for all its trials, so they are not independent: the intervals leave out what differs "
           "from one start to the next, and caches carry over. 'restart: round' avoids that.";
  }

  std::string operator()(const cautions::UnequalClocks& fact) const {
    Strings cells;
    for (const auto& each : fact.cells)
      cells.push_back(text_of("{:.0f} MHz in {} against {:.0f}", each.mhz, each.cell, each.baseline_mhz));
    return text_of(
        "the GPU's clock differs from the baseline's: {}. On a GPU with another power cap or cooling the result may "
        "differ.",
        list_words(cells, 3));
  }

  std::string operator()(const cautions::ProfilerOverhead& fact) const {
    if (fact.in == cautions::Profiled::some_cells)
      return "only some cells ran under a profiler, and its overhead can pass for an effect";
    if (fact.in == cautions::Profiled::printed_figures)
      return "the trials ran under a profiler, whose overhead is greatest in cells that launch many kernels; "
             "--profile-trials 2 judges by bare trials";
    return "wall times were taken under a profiler, and include its overhead and the writing of its files";
  }

  std::string operator()(const cautions::LogsMissing& /*fact*/) const {
    return "the logs of some trials were not kept, so the new patterns find nothing in those";
  }

  std::string operator()(const cautions::RepetitionsAsTrials& /*fact*/) const {
    return "each repetition counts as a trial, but all ran in one process, so differences between runs are not in the "
           "intervals";
  }

  std::string operator()(const cautions::LossDiffers& fact) const {
    return text_of("{}. With --same {}, such a cell cannot be the best", describe_difference(fact.difference),
                   fact.difference.output);
  }

  std::string operator()(const cautions::ResultUnchecked& fact) const {
    return text_of("'{}' could not be compared, because {}", fact.output,
                   fact.baseline_has_it               ? "the trials have no line or step of it in common"
                   : fact.output.starts_with("file:") ? "the baseline left no such file in $AORTA_ARTIFACT_DIR"
                                                      : "the baseline's stored trials do not have it");
  }

  std::string operator()(const cautions::UnlikeSteps& fact) const {
    const auto& [own, baseline] = fact;
    if (own.kind != baseline.kind || own.kind == StepKind::log)
      return text_of("its step is {}, and the baseline's is {}", describe_step_definition(own),
                     describe_step_definition(baseline));
    return text_of("its items hold {:.4g} values each, such as tokens or pixels, and the baseline's hold {:.4g}",
                   own.values / own.items, baseline.values / baseline.items);
  }

  std::string operator()(const cautions::WorkOfAStepUnknown& /*fact*/) const {
    return "the cells' logs plan different numbers of steps, so their batches may differ, and a longer step need not "
           "be a slower job";
  }

  std::string operator()(const cautions::ResultCutShort& fact) const {
    return text_of(
        "'{}' was compared only as far as it had come when the command was ended; leave out --steps to compare all of "
        "it",
        fact.output);
  }

  std::string operator()(const cautions::BenchmarksMissing& fact) const {
    return text_of("{}there is no time for {}, which the mean therefore leaves out", in_one_cell(),
                   list_words(fact.names, 5));
  }

  std::string operator()(const cautions::PhasesLeftOut& fact) const {
    return text_of("steps of the kind {} are not compared, because some recordings have none",
                   list_words(fact.phases, 4));
  }

  std::string operator()(const cautions::WorkOutsideTheSteps& fact) const {
    return text_of("in {}, the kernels outside the steady steps take {} against {}; --window all compares those too",
                   fact.cell, duration_text(fact.own_ns), duration_text(fact.baseline_ns));
  }

  std::string operator()(const cautions::NoGateApplied& /*fact*/) const {
    return "no gate was applied, because no cell has a baseline to compare with; use aorta compare on two runs";
  }

 private:
  const std::string& cell() const { return or_none(caution_.cell); }
  std::string in_one_cell() const { return caution_.cell ? text_of("in {}, ", cell()) : ""; }
  // For a count of trials, which would otherwise be read as a count over the whole run.
  std::string in_cells() const { return caution_.cell || run_.cells.size() == 1 ? in_one_cell() : "in every cell, "; }

  const Caution& caution_;
  const Run& run_;
};

}  // namespace

std::string describe_caution(const Caution& caution, const Run& run) {
  return (caution.side ? *caution.side + ": " : "") + std::visit(CautionWords(caution, run), caution.fact);
}

}  // namespace aorta
