#pragma once

#include <cmath>
#include <map>
#include <span>

#include "schemas/results/cell.hpp"
#include "schemas/results/verdicts.hpp"

namespace aorta {

// What a run's trials show. Reports and the exit status follow from it. Metrics and kernels go by the run's ids.

struct Estimate {
  double baseline = 0;  // trimmed means
  double candidate = 0;
  std::optional<double> ratio;  // none if the baseline is 0
  // The 95% interval, before any correction. None with one trial a side.
  std::optional<double> low;
  std::optional<double> high;
  double p = 1;  // that the ratio is 1
  bool rose = false;
  bool paired = false;
  std::size_t trials = 0;     // pairs, or the smaller side
  double relative_error = 0;  // standard error of the log ratio

  bool is_within(double threshold) const { return low && high && *low >= 1 - threshold && *high <= 1 + threshold; }
};

// Why one side's figure may look better than it is.
enum class Bias : std::uint8_t { none, timeouts, cut_recording, slow_trials, less_work, not_finite, carry_over };

// One cell against its baseline, on one figure.
struct Comparison {
  enum class Kind {
    metric,
    kernel,
    kernel_gate,  // the summed time of the kernels that a gate's pattern matches
    step_kernel,  // its time in one steady step
  };

  Kind kind;
  std::uint32_t id;  // of the metric, kernel or gate
  Estimate estimate;
  bool significant = false;   // after the correction
  bool stands_alone = false;  // it would be, whatever the others of its family showed
  bool withheld = false;      // a bias could account for the verdict, which is therefore inconclusive
  Bias of_candidate = Bias::none;
  Bias of_baseline = Bias::none;
  // Its slow trials could be chance so far, and would change the verdict if they are not.
  bool has_doubtful_tail = false;
  bool baseline_has_doubtful_tail = false;
  Verdict verdict = Verdict::inconclusive;
  std::optional<std::size_t> more_trials;
  // What the ratio would be multiplied by if each cell ran only after itself; see CarryOver.
  float carry_over_factor = 1;
};

// Null if the two cells do not both have the metric.
inline const Comparison* find_comparison(std::span<const Comparison> comparisons, std::optional<std::uint32_t> metric) {
  const auto found = std::ranges::find_if(
      comparisons, [&](const Comparison& each) { return each.kind == Comparison::Kind::metric && each.id == metric; });
  return found != comparisons.end() ? &*found : nullptr;
}

struct FailureRate {
  std::size_t failed = 0;
  std::size_t valid = 0;    // passed or failed; errors say nothing about the bug
  std::optional<double> p;  // that it equals the baseline's; none if neither ever failed
  bool significant = false;

  double rate() const { return valid > 0 ? static_cast<double>(failed) / static_cast<double>(valid) : 0; }
};

struct KernelMean {
  double calls = 0;  // NaN if not known
  double total_ns = 0;
};
using KernelMeans = std::vector<std::pair<std::uint32_t, KernelMean>>;

struct FigureSpread {
  double least;
  double median;
  double most;
};
// By kernel, and then by metric.
using KernelFigures = std::map<std::uint32_t, std::map<std::uint32_t, FigureSpread>>;

// Whether a mitigation may only hide a failure by running slower, in ROCm/aorta's words.
struct Confound {
  std::string tag;
  std::optional<double> step_time_ratio;
};

// Where the time goes in a cell's typical trial: in one steady step if the run follows steps, else in all of it.
struct TypicalTime {
  Breakdown mean;
  std::size_t trials = 0;
  Parts<double> errors;  // standard errors, from the trials or, if there is one, from its steps
  KernelMeans step_kernels;
  const Timeline* median = nullptr;  // the run owns it
};

// One cell changes a metric of whichever trial runs next, as by heating the GPU or evicting a cache. In shuffled rounds
// a cell follows others more often than itself, so it escapes most of what it would do to itself in real use.
struct CarryOver {
  std::size_t cell = 0;
  std::uint32_t metric = 0;
  double factor = 1;             // on the metric of the trial that follows
  std::vector<double> exposure;  // for each cell, the share of its trials that followed this one

  // What a cell's figure would be multiplied by if it ran only after itself.
  double correction_of(std::size_t other) const { return std::pow(factor, (other == cell ? 1 : 0) - exposure[other]); }
};

// Trials of a cell that passed, but did less than those of another.
struct Shortfall {
  enum class Lacking { printed_steps, recorded_steps, kernels, metrics };

  Lacking lacking = Lacking::printed_steps;
  std::string rival;  // the other cell
  std::size_t short_trials = 0;
  std::size_t trials = 0;
  double own_count = 0;  // typical of the short trials
  double rival_count = 0;
  bool is_sure = false;  // that it is short more often than the rival
};

// Why a cell cannot be the best, whatever its figures.
enum class Flaw { none, requirement, less_work, not_finite, failures, cut_recording, slow_trials, carry_over, gate };

struct Eligibility {
  Flaw flaw = Flaw::none;
  // It has failed more often than the cell `cleanest`, by more than one trial, but that could still be chance.
  bool may_fail_more = false;
  std::size_t cleanest = 0;
  std::optional<Shortfall> shortfall;
};

// Each is a requirement, with the figures that it was held against.
struct RequirementCheck {
  Strings broken;
  Strings broken_at_times;  // those of the broken ones that the typical figures meet
  Strings doubtful;         // met by every trial, but only within the noise
};

inline bool any_tripped(const std::vector<GateResult>& gates) {
  return std::ranges::count(gates, GateStatus::tripped, &GateResult::status) > 0;
}

struct CellJudgement {
  FailureRate failures;
  NamedList<Centre> typical;
  KernelMeans kernels;  // in a typical passing trial, longest first
  KernelFigures kernel_figures;
  Confound confound;
  std::optional<TypicalTime> time;
  // These are against its baseline, if it has one.
  std::vector<Comparison> comparisons;
  std::optional<Attribution> attribution;
  std::optional<Conclusion> conclusion;
  std::vector<GateResult> gates;
  RequirementCheck requirements;
  Eligibility eligibility;
};

struct Judgement {
  std::vector<CellJudgement> cells;
  std::optional<std::uint32_t> objective;
  std::optional<Best> best;
  std::optional<std::string> overview;
  Strings warnings;
  std::vector<Caution> cautions;
  Importance importance;
  std::optional<Halt> halt;
  std::optional<ParetoFront> pareto;
  std::vector<CarryOver> carry_overs;

  bool any_gate_tripped() const {
    return std::ranges::any_of(cells, [](const CellJudgement& cell) { return any_tripped(cell.gates); });
  }
};

}  // namespace aorta
