#pragma once

#include <cmath>

#include "core/model/facts/causes.hpp"
#include "core/model/facts/findings.hpp"
#include "core/model/facts/gates.hpp"

// What the judge concludes about cells. core/judge/verdicts decides, and core/report/words/conclusions.cpp says it.
namespace aorta {

// What the comparison on the objective came to.
enum class ObjectiveOutcome : std::uint8_t {
  not_compared,  // one side has no figure
  withheld,
  same,
  decided,            // better or worse
  too_few_trials,     // for an interval
  single_recordings,  // the same, where each side is one recording with steps
  slow_trials,        // the typical trials are clear, but some were much slower
  within_correction,  // the interval excludes no change, but many things were compared
  inconclusive,
};
constexpr auto names_of(ObjectiveOutcome /*any*/) {
  return std::array{"not_compared", "withheld",          "same",
                    "decided",      "too_few_trials",    "single_recordings",
                    "slow_trials",  "within_correction", "inconclusive"};
}

// Why a cell cannot be compared with its baseline.
enum class Obstacle : std::uint8_t {
  setup_failed,
  no_passing_trial,
  no_figure,
  unusable_objective,
  no_common_measure,
  started_ahead
};
constexpr auto names_of(Obstacle /*any*/) {
  return std::array{"setup_failed",       "no_passing_trial",  "no_figure",
                    "unusable_objective", "no_common_measure", "started_ahead"};
}

struct NotCompared {
  Obstacle obstacle = Obstacle::no_figure;
  bool of_baseline = false;
  MetricInfo metric{};  // with no_figure and unusable_objective

  AORTA_FIELDS(obstacle, of_baseline, metric)
};

// The steady steps of one recording. Their spread says nothing of the next run.
struct StepSpread {
  double mean_ns = 0;
  double deviation_ns = 0;
  std::size_t steps = 0;

  AORTA_FIELDS(mean_ns, deviation_ns, steps)
};

// Which time the causes in a conclusion divide.
enum class CausesOf : std::uint8_t {
  none,  // there are none, or they do not bear on the objective
  objective,
  recorded_step,  // which is not the objective
  whole_recording,
};
constexpr auto names_of(CausesOf /*any*/) {
  return std::array{"none", "objective", "recorded_step", "whole_recording"};
}

// How GPU time, summed over the whole trial, fits a change in the objective.
enum class GpuPart : std::uint8_t {
  unchanged,
  inconclusive,
  opposite,           // it went the other way
  outside_the_steps,  // it went the other way because of launches that the steady steps leave out
  partial,            // it is under half of the change
  accounts_for_it,
};
constexpr auto names_of(GpuPart /*any*/) {
  return std::array{"unchanged", "inconclusive", "opposite", "outside_the_steps", "partial", "accounts_for_it"};
}

struct GpuTimeCheck {
  GpuPart part = GpuPart::unchanged;
  Estimate estimate;
  std::int64_t launches_outside = 0;

  AORTA_FIELDS(part, estimate, launches_outside)
};

// A finding whose gain differs between a cell and its baseline.
struct FindingChange {
  Finding finding;  // of the side on which it is larger
  double change_ns = 0;
  bool is_on_one_side = false;

  AORTA_FIELDS(finding, change_ns, is_on_one_side)
};

// Both steps without the profiler.
struct UnprofiledSteps {
  double baseline_ns = 0;
  double candidate_ns = 0;
  bool measured = false;
  double doubt_ns = 0;  // how far apart the estimates of two equal steps can be

  double ratio() const { return candidate_ns / baseline_ns; }
  // 0 if it is within the doubt.
  double clear_change_ns() const {
    const double change_ns = candidate_ns - baseline_ns;
    return std::abs(change_ns) > doubt_ns ? change_ns : 0;
  }
  AORTA_FIELDS(baseline_ns, candidate_ns, measured, doubt_ns)
};

// All that one cell shows against its baseline.
struct Conclusion {
  std::string baseline;
  ObjectiveOutcome outcome = ObjectiveOutcome::not_compared;
  std::optional<Verdict> verdict{};
  std::optional<MetricChange> objective{};
  std::optional<NotCompared> not_compared{};
  std::optional<Withholding> withheld{};
  TrialAdvice advice = TrialAdvice::none;
  std::optional<StepSpread> baseline_steps{};  // these two with single_recordings
  std::optional<StepSpread> steps{};
  std::optional<Explanation> explanation{};
  CausesOf causes_of = CausesOf::none;
  std::optional<GpuTimeCheck> gpu_time{};
  std::optional<ChiefKernel> chief_kernel{};    // if GPU time is the objective, or accounts for the change in it
  std::vector<MetricChange> contrary{};         // other metrics that tell another story than the objective
  std::optional<MetricChange> hidden_kernel{};  // one that changed for certain though the total hides it
  std::optional<UnprofiledSteps> unprofiled{};
  std::vector<FindingChange> finding_changes{};  // largest first
  FailureRate failures{};
  RequirementReadings broken_requirements{};
  std::optional<ResultDifference> difference{};  // in a result that `same` names

  // The results have the verdict and the explanation beside these.
  AORTA_FIELDS(baseline, outcome, objective, not_compared, withheld, advice, baseline_steps, steps, causes_of, gpu_time,
               chief_kernel, contrary, hidden_kernel, unprofiled, finding_changes, failures, broken_requirements,
               difference)
};

// Why a cell cannot be the best, whatever its figures.
enum class Flaw : std::uint8_t {
  none,
  requirement,
  other_results,
  less_work,
  not_finite,
  failures,
  cut_recording,
  slow_trials,
  carry_over,
  gate
};
constexpr auto names_of(Flaw /*any*/) {
  return std::array{"none",     "requirement",   "other_results", "less_work",  "not_finite",
                    "failures", "cut_recording", "slow_trials",   "carry_over", "gate"};
}

// A cell passed less often than another, by no more than chance could explain.
struct ChanceFailures {
  Incidence passed;
  std::string cleanest;
  Incidence cleanest_passed;

  AORTA_FIELDS(passed, cleanest, cleanest_passed)
};

// The cell with the best figure, where another is named the best.
struct PassedOver {
  std::string cell;
  double value = 0;
  Flaw flaw = Flaw::none;
  // Whichever of these the flaw is about.
  Incidence passed{};
  RequirementReadings broken_requirements{};
  std::optional<Shortfall> shortfall{};
  std::optional<GateRule> gate{};
  std::optional<ChanceFailures> failures{};  // with no flaw

  AORTA_FIELDS(cell, value, flaw, passed, broken_requirements, shortfall, gate, failures)
};

// The cell to choose, by the objective.
struct Best {
  std::string cell;
  MetricInfo metric;
  double value = 0;
  Strings tied_with{};                    // those that cannot be told from it, best first
  std::optional<std::string> baseline{};  // none if it is the baseline
  std::optional<double> ratio{};
  RequirementReadings doubtful_requirements{};
  std::optional<ChanceFailures> failures{};
  std::optional<PassedOver> passed_over{};

  AORTA_FIELDS(metric, value, baseline, ratio, doubtful_requirements, failures, passed_over)
};

// Why a sweep that steers itself has ended, and how far it came.
struct SteeringEnd {
  Stop reason = Stop::settled;
  std::size_t rounds = 0;
  std::size_t trials = 0;
  std::size_t dropped = 0;  // cells
  Strings not_settled{};
  bool has_figures = false;

  AORTA_FIELDS(rounds, trials, dropped, not_settled, has_figures)
};

// Whether a mitigation may only hide a failure by running slower. These are ROCm/aorta's cases.
enum class ConfoundTag : std::uint8_t { no_timing, error, did_not_run, baseline, slower, no_effect, helps };
constexpr auto names_of(ConfoundTag /*any*/) {
  return std::array{"no_timing", "error", "did_not_run", "baseline", "slower", "no_effect", "helps"};
}

struct Confound {
  ConfoundTag tag = ConfoundTag::no_timing;
  std::optional<double> step_time_ratio;
};

}  // namespace aorta
