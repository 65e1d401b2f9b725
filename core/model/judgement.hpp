#pragma once

#include <cmath>
#include <map>
#include <span>

#include "core/model/facts/cautions.hpp"
#include "core/model/facts/conclusions.hpp"

namespace aorta {

// What a run's trials show. Reports and the exit status follow from it. Metrics and kernels go by the run's ids.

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

  Withholding withholding() const {
    return of_candidate != Bias::none ? Withholding{of_candidate, false} : Withholding{of_baseline, true};
  }
};

// Null if the two cells do not both have the metric.
inline const Comparison* find_comparison(std::span<const Comparison> comparisons, std::optional<std::uint32_t> metric) {
  const auto found = std::ranges::find_if(
      comparisons, [&](const Comparison& each) { return each.kind == Comparison::Kind::metric && each.id == metric; });
  return found != comparisons.end() ? &*found : nullptr;
}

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

// Whether a cell can be the best. The best cell, the ranking, the Pareto front and races all go by this.
struct Eligibility {
  Flaw flaw = Flaw::none;
  // It has failed more often than the cell `cleanest`, by more than one trial, but that could still be chance.
  bool may_fail_more = false;
  std::size_t cleanest = 0;
  std::optional<Shortfall> shortfall;

  bool can_win() const { return flaw == Flaw::none; }
  // Nothing is in sight that could still rule it out.
  bool is_sound() const { return can_win() && !may_fail_more; }
  // Other flaws may yet turn out to be chance.
  bool is_out_for_good() const {
    return flaw == Flaw::requirement || flaw == Flaw::other_results || flaw == Flaw::not_finite ||
           (shortfall && shortfall->is_sure);
  }
};

// The requirements that a cell does not plainly meet.
struct RequirementCheck {
  RequirementReadings broken;
  RequirementReadings doubtful;  // met by every trial, but only within the noise
};

// How a cell's results compare with those of its baseline.
struct ResultCheck {
  std::optional<ResultDifference> difference;  // in the first that the recipe's `same` names and that differs
  std::vector<cautions::Fact> cautions;
};

// All that is found of one cell.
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
  ResultCheck results;
  Eligibility eligibility;

  std::optional<Label> label;       // none for a baseline of which there is nothing to say
  std::optional<std::size_t> rank;  // from 1; none if the cells have no common order
};

// What judge_run returns: facts only. core/report turns them into the results document and its sentences.
struct Judgement {
  std::vector<CellJudgement> cells;
  std::optional<std::uint32_t> objective;
  std::optional<Best> best;
  std::vector<Caution> cautions;
  Importance importance;
  std::optional<SteeringEnd> steering_end;
  std::optional<ParetoFront> pareto;
  std::vector<CarryOver> carry_overs;

  bool any_gate_tripped() const {
    return std::ranges::any_of(cells, [](const CellJudgement& cell) { return any_tripped(cell.gates); });
  }
};

}  // namespace aorta
