#pragma once

#include <variant>

#include "core/model/facts/figures.hpp"

// Each kind of caution is a struct here. core/judge/cautions finds them, and core/report/words/cautions.cpp has a
// sentence for each.
namespace aorta {

namespace cautions {

// ---- About the run and its files

// A message that was stored with the run or its summary, or that a collector gave.
struct Recorded {
  CautionKind kind = CautionKind::note;
  std::string text;
  AORTA_FACT("recorded", kind, text)
};

// The sweep was interrupted, or is still running.
struct Incomplete {
  static constexpr auto kind = CautionKind::incomplete;
  std::int64_t trials_run = 0;
  std::optional<std::int64_t> trials_planned;  // none if the sweep steers itself
  bool may_stop_early = false;
  AORTA_FACT("incomplete", trials_run, trials_planned, may_stop_early)
};

// An earlier sitting ran more trials than the recipe asks for now.
struct SurplusTrials {
  static constexpr auto kind = CautionKind::incomplete;
  std::size_t left_out = 0;
  std::int64_t trials_asked = 0;
  std::int64_t trials_stored = 0;
  bool stops_after_events = false;
  AORTA_FACT("surplus_trials", left_out, trials_asked, trials_stored, stops_after_events)
};

struct DamagedTrial {
  static constexpr auto kind = CautionKind::incomplete;
  std::string text;  // the reader's error
  bool can_be_redone = false;
  AORTA_FACT("damaged_trial", text, can_be_redone)
};

// A filter needs the profiler's files, and some trials no longer have them.
struct RawFilesMissing {
  static constexpr auto kind = CautionKind::incomplete;
  std::size_t trials = 0;
  std::string text;  // the reader's error
  AORTA_FACT("raw_files_missing", trials, text)
};

// A file that the command names changed between trials.
struct InputChanged {
  static constexpr auto kind = CautionKind::changed;
  std::string file;
  AORTA_FACT("input_changed", file)
};

// ---- About two runs that are compared

// Collecting counters changes a kernel's timing, so the times of the two sides cannot be compared.
struct OneSideCounted {
  static constexpr auto kind = CautionKind::unlike;
  AORTA_FACT("one_side_counted")
};

struct UnlikeFilters {
  static constexpr auto kind = CautionKind::unlike;
  std::string baseline;
  std::string candidate;
  AORTA_FACT("unlike_filters", baseline, candidate)
};

// The two recipes read a figure of one name in different ways.
struct UnlikeDefinitions {
  static constexpr auto kind = CautionKind::unlike;
  bool step_time = false;
  Strings metrics;
  AORTA_FACT("unlike_definitions", step_time, metrics)
};

// ---- About the trials of a cell

struct SetupFailed {
  static constexpr auto kind = CautionKind::setup;
  std::string text;
  AORTA_FACT("setup_failed", text)
};

struct TrialsFailed {
  static constexpr auto kind = CautionKind::failures;
  Incidence failed;
  Strings detectors;  // the first that fired in each; an empty name if the command could not be started
  bool others_passed = false;
  AORTA_FACT("trials_failed", failed, detectors, others_passed)
};

struct TrialsTimedOut {
  static constexpr auto kind = CautionKind::errors;
  Incidence timed_out;
  bool others_passed = false;
  AORTA_FACT("trials_timed_out", timed_out, others_passed)
};

// Errors other than timeouts.
struct TrialsErred {
  static constexpr auto kind = CautionKind::errors;
  Incidence erred;
  Strings detectors;  // as for TrialsFailed
  bool others_passed = false;
  AORTA_FACT("trials_erred", erred, detectors, others_passed)
};

// In how many of a cell's passing trials something was seen.
struct AmongPassed : Incidence {
  bool are_all_trials = true;
  AORTA_FIELDS(events, trials, are_all_trials)
};

struct CutRecording {
  static constexpr auto kind = CautionKind::cut_recording;
  AmongPassed cut;
  bool figures_are_too_low = false;  // else whole recordings are left to go by
  AORTA_FACT("cut_recording", cut, figures_are_too_low)
};

// Both may have seen the same kernels, so only those of one count.
struct TwoCollectors {
  static constexpr auto kind = CautionKind::two_collectors;
  std::string used;
  Strings others;
  AORTA_FACT("two_collectors", used, others)
};

// The trials under the profilers differ much from the bare ones.
struct ProfilerDistorts {
  static constexpr auto kind = CautionKind::profiler;
  MetricInfo metric;
  double ratio = 1;
  AORTA_FACT("profiler_distorts", metric, ratio)
};

struct PartialMetric {
  static constexpr auto kind = CautionKind::partial_metric;
  std::string metric;
  AmongPassed gave_it;
  AORTA_FACT("partial_metric", metric, gave_it)
};

// A few trials were far worse than the rest, which a trimmed mean hides.
struct SlowTrials {
  static constexpr auto kind = CautionKind::slow_trials;
  MetricInfo metric;
  Incidence slow;
  double worst = 0;       // as a multiple of the median
  double mean_ratio = 1;  // of the plain mean with them, to that without
  AORTA_FACT("slow_trials", metric, slow, worst, mean_ratio)
};

struct SideBySide {
  static constexpr auto kind = CautionKind::side_by_side;
  std::size_t trials_at_once = 0;
  bool shared_a_device = false;
  AORTA_FACT("side_by_side", trials_at_once, shared_a_device)
};

struct DetectorWarned {
  static constexpr auto kind = CautionKind::detector;
  std::string detector;
  AmongPassed fired;
  AORTA_FACT("detector_warned", detector, fired)
};

// A note that passing trials stored.
struct TrialNote {
  static constexpr auto kind = CautionKind::note;
  std::string text;
  std::optional<AmongPassed> seen;  // none if all of them have it
  AORTA_FACT("trial_note", text, seen)
};

struct FurtherNotes {
  static constexpr auto kind = CautionKind::note;
  std::size_t count = 0;
  AORTA_FACT("further_notes", count)
};

// ---- About a cell against others

struct LessWork {
  static constexpr auto kind = CautionKind::less_work;
  Shortfall shortfall;
  bool rules_it_out = false;  // as the best cell
  AORTA_FACT("less_work", shortfall, rules_it_out)
};

struct RequirementBrokenAtTimes {
  static constexpr auto kind = CautionKind::requirement;
  RequirementReadings requirements;
  AORTA_FACT("requirement_broken_at_times", requirements)
};

struct RequirementWithinNoise {
  static constexpr auto kind = CautionKind::requirement;
  RequirementReadings requirements;
  TrialAdvice advice = TrialAdvice::none;
  AORTA_FACT("requirement_within_noise", requirements, advice)
};

// How two cells came not to run in the same rounds.
enum class Apart : std::uint8_t { sequential_order, separate_runs, separate_sittings };
constexpr auto names_of(Apart /*any*/) { return std::array{"sequential_order", "separate_runs", "separate_sittings"}; }

struct RanApart {
  static constexpr auto kind = CautionKind::different_times;
  Apart how = Apart::sequential_order;
  std::optional<std::string> baseline;  // if it concerns one cell only
  AORTA_FACT("ran_apart", how, baseline)
};

// ---- About the timings of all cells

struct Drift {
  static constexpr auto kind = CautionKind::drift;
  std::string metric;
  double ratio = 1;  // of the last third of the trials to the first
  bool is_paired = false;
  AORTA_FACT("drift", metric, ratio, is_paired)
};

struct SlowFirstTrial {
  static constexpr auto kind = CautionKind::first_trial;
  MetricInfo metric;
  NamedList<double> ratios;  // by cell, of the first trial to the median
  std::int64_t warmup = 0;   // that would discard it
  AORTA_FACT("slow_first_trial", metric, ratios, warmup)
};

// See CarryOver.
struct CarriesOver {
  static constexpr auto kind = CautionKind::carry_over;
  std::string from_cell;
  std::string metric;
  double factor = 1;
  AORTA_FACT("carries_over", from_cell, metric, factor)
};

struct MixedHardware {
  static constexpr auto kind = CautionKind::hardware;
  std::vector<std::int64_t> rounds;
  AORTA_FACT("mixed_hardware", rounds)
};

// These cells run just what their baseline runs.
struct SameAsBaseline {
  static constexpr auto kind = CautionKind::same_effect;
  Strings cells;
  AORTA_FACT("same_as_baseline", cells)
};

struct NoCellMeetsRequirements {
  static constexpr auto kind = CautionKind::requirement;
  std::string example;
  RequirementReadings broken;
  AORTA_FACT("no_cell_meets_requirements", example, broken)
};

// Too few cells gave the first declared metric for it to be the objective.
struct ObjectiveReplaced {
  static constexpr auto kind = CautionKind::partial_metric;
  std::string objective;
  std::string declared;
  AORTA_FACT("objective_replaced", objective, declared)
};

struct ServersKept {
  static constexpr auto kind = CautionKind::service;
  AORTA_FACT("servers_kept")
};

struct CellClock {
  std::string cell;
  double mhz = 0;
  double baseline_mhz = 0;
  AORTA_FIELDS(cell, mhz, baseline_mhz)
};

struct UnequalClocks {
  static constexpr auto kind = CautionKind::clock;
  std::vector<CellClock> cells;
  AORTA_FACT("unequal_clocks", cells)
};

// What includes a profiler's overhead.
enum class Profiled : std::uint8_t { some_cells, printed_figures, wall_time };
constexpr auto names_of(Profiled /*any*/) { return std::array{"some_cells", "printed_figures", "wall_time"}; }

struct ProfilerOverhead {
  static constexpr auto kind = CautionKind::profiler;
  Profiled in = Profiled::wall_time;
  AORTA_FACT("profiler_overhead", in)
};

// There are gates, and no cell has a baseline.
struct NoGateApplied {
  static constexpr auto kind = CautionKind::note;
  AORTA_FACT("no_gate_applied")
};

// The figures were to be read again, and some trials no longer have their logs.
struct LogsMissing {
  static constexpr auto kind = CautionKind::incomplete;
  AORTA_FACT("logs_missing")
};

// A file of benchmarks has several repetitions, all from one process.
struct RepetitionsAsTrials {
  static constexpr auto kind = CautionKind::note;
  AORTA_FACT("repetitions_as_trials")
};

// ---- About results and work

// The loss differs, and the recipe's `same` does not name it.
struct LossDiffers {
  static constexpr auto kind = CautionKind::results;
  ResultDifference difference;
  AORTA_FACT("loss_differs", difference)
};

// A result that `same` names could not be compared.
struct ResultUnchecked {
  static constexpr auto kind = CautionKind::results;
  std::string output;
  bool baseline_has_it = false;  // but its own trials have no line in common
  AORTA_FACT("result_unchecked", output, baseline_has_it)
};

// A step of the cell is not the same thing as one of its baseline, or its items are of another size.
struct UnlikeSteps {
  static constexpr auto kind = CautionKind::unlike;
  StepDefinition own;
  StepDefinition baseline;
  AORTA_FACT("unlike_steps", own, baseline)
};

// The cells' progress bars plan other numbers of steps, so a step may hold another amount of work.
struct WorkOfAStepUnknown {
  static constexpr auto kind = CautionKind::unlike;
  AORTA_FACT("work_of_a_step_unknown")
};

// The command was ended for `steps`, so what it would have printed or written later was not compared.
struct ResultCutShort {
  static constexpr auto kind = CautionKind::results;
  std::string output;
  AORTA_FACT("result_cut_short", output)
};

// Other cells have these benchmarks. In this one they failed, were skipped or did not run.
struct BenchmarksMissing {
  static constexpr auto kind = CautionKind::partial_metric;
  Strings names;
  AORTA_FACT("benchmarks_missing", names)
};

// Only some of the recordings have steps of these kinds.
struct PhasesLeftOut {
  static constexpr auto kind = CautionKind::unlike;
  Strings phases;
  AORTA_FACT("phases_left_out", phases)
};

// The kernels before and after the steady steps take much longer than the baseline's.
struct WorkOutsideTheSteps {
  static constexpr auto kind = CautionKind::note;
  std::string cell;
  double own_ns = 0;
  double baseline_ns = 0;
  AORTA_FACT("work_outside_the_steps", cell, own_ns, baseline_ns)
};

using Fact =
    std::variant<Recorded, Incomplete, SurplusTrials, DamagedTrial, RawFilesMissing, InputChanged, OneSideCounted,
                 UnlikeFilters, UnlikeDefinitions, SetupFailed, TrialsFailed, TrialsTimedOut, TrialsErred, CutRecording,
                 TwoCollectors, ProfilerDistorts, PartialMetric, SlowTrials, SideBySide, DetectorWarned, TrialNote,
                 FurtherNotes, LessWork, RequirementBrokenAtTimes, RequirementWithinNoise, RanApart, Drift,
                 SlowFirstTrial, CarriesOver, MixedHardware, SameAsBaseline, NoCellMeetsRequirements, ObjectiveReplaced,
                 ServersKept, UnequalClocks, ProfilerOverhead, NoGateApplied, LogsMissing, RepetitionsAsTrials,
                 LossDiffers, ResultUnchecked, UnlikeSteps, WorkOfAStepUnknown, ResultCutShort, BenchmarksMissing,
                 PhasesLeftOut, WorkOutsideTheSteps>;

}  // namespace cautions

// Something known that a reader of the verdicts should know too.
struct Caution {
  enum class Scope {
    run,         // it is also a warning on stderr
    every_cell,  // it was found in each cell alike, and is said once
    one_cell,
  };

  cautions::Fact fact;
  Scope scope = Scope::run;
  std::optional<std::string> cell{};  // with one_cell
  // False if it is about a figure that decides nothing. It is then only a warning.
  bool weakens_a_verdict = true;
  std::optional<std::string> side{};  // of two runs that are compared, the one that it came with

  CautionKind kind() const {
    return std::visit([](const auto& chosen) { return chosen.kind; }, fact);
  }
};

}  // namespace aorta
