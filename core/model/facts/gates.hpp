#pragma once

#include <variant>

#include "core/model/facts/figures.hpp"
#include "schemas/results/verdicts.hpp"

// What gates find. core/judge/gates applies them, and core/report/words/gates.cpp has a sentence for each reason.
namespace aorta {

enum class GateType : std::uint8_t {
  no_regression,  // what --fail-on-regression stands for
  max_regression,
  at_most,
  at_least,
};
constexpr auto names_of(GateType /*any*/) {
  return std::array{"no_regression", "max_regression", "at_most", "at_least"};
}

// What a gate asks for.
struct GateRule {
  GateType type = GateType::no_regression;
  std::optional<std::string> metric{};
  std::optional<std::string> kernel_pattern{};
  double limit = 0;  // a fraction if it is relative
  bool is_relative = true;
  std::string unit{};                           // of a limit that is not
  std::optional<std::string> limit_as_given{};  // in the recipe

  AORTA_FIELDS(type, metric, kernel_pattern, limit, is_relative, unit, limit_as_given)
};

namespace gates {

// The figure that a gate looked at. With neither member, it is the total of the kernels that the gate's pattern
// matches.
struct Subject {
  std::optional<std::string> metric{};
  std::optional<std::string> kernel{};
  AORTA_FIELDS(metric, kernel)
};

struct Change {
  Subject subject;
  Estimate estimate;
  Centre amount;  // in the unit of the gate's limit
  AORTA_FIELDS(subject, estimate, amount)
};

// Of all that the gate looked at, this came nearest to its limit.
struct WithinLimit {
  Change change;
  AORTA_FACT("within_limit", change)
};

struct Regressed {
  Change change;
  AORTA_FACT("regressed", change)
};

struct Inconclusive {
  Change change;
  bool has_slow_trials = false;
  TrialAdvice advice = TrialAdvice::none;
  AORTA_FACT("inconclusive", change, has_slow_trials, advice)
};

struct Withheld {
  Subject subject;
  Withholding because;
  AORTA_FACT("withheld", subject, because)
};

// The metric does not say whether lower or higher is better.
struct NoDirection {
  MetricInfo metric;
  AORTA_FACT("no_direction", metric)
};

// The passing trials lack this metric, or else the gate's kernels.
struct Missing {
  std::optional<std::string> metric;
  bool may_be_the_baseline = false;  // that lacks it
  AORTA_FACT("missing", metric, may_be_the_baseline)
};

// The recipe declares this metric, so a regression in it would go unseen.
struct NeitherSideGave {
  std::string metric;
  bool no_cell_gave = false;
  AORTA_FACT("neither_side_gave", metric, no_cell_gave)
};

struct NothingToCompare {
  bool baseline_passed = false;  // any trial
  AORTA_FACT("nothing_to_compare", baseline_passed)
};

struct NotFinite {
  std::string metric;
  std::size_t trials = 0;
  bool of_baseline = false;
  AORTA_FACT("not_finite", metric, trials, of_baseline)
};

struct OtherResults {
  ResultDifference difference;
  AORTA_FACT("other_results", difference)
};

// How a trial came to give no figure.
enum class Loss : std::uint8_t { failed, timed_out, erred, no_metric };
constexpr auto names_of(Loss /*any*/) { return std::array{"failed", "timed_out", "erred", "no_metric"}; }

// The cell lost a larger share of its trials than its baseline did.
struct LostTrials {
  Loss how = Loss::failed;
  Incidence own;
  Incidence baseline;
  bool is_sure = false;
  std::optional<std::string> metric;  // with no_metric
  AORTA_FACT("lost_trials", how, own, baseline, is_sure, metric)
};

// The cell's own figure, for a gate that has `max` or `min`.
struct Reading {
  Centre typical;
  Incidence beyond;  // trials beyond the limit, if the typical figure is not
  double worst = 0;
  bool is_within_noise = false;  // of the limit
  std::size_t trials_without = 0;
  AORTA_FACT("reading", typical, beyond, worst, is_within_noise, trials_without)
};

using Reason = std::variant<WithinLimit, Regressed, Inconclusive, Withheld, NoDirection, Missing, NeitherSideGave,
                            NothingToCompare, NotFinite, OtherResults, LostTrials, Reading>;

}  // namespace gates

// One gate applied to one cell.
struct GateResult {
  GateRule rule;
  GateStatus status = GateStatus::passed;
  std::optional<gates::Reason> reason{};
  // The trials that did not pass, if the gate passed on the rest.
  Incidence left_out{};
  bool left_out_all_failed = false;  // rather than ending in an error
  bool is_settled = true;            // more trials would not change its status

  AORTA_FIELDS(rule, reason, left_out, left_out_all_failed)
};

inline bool any_tripped(const std::vector<GateResult>& gates) {
  return std::ranges::count(gates, GateStatus::tripped, &GateResult::status) > 0;
}

}  // namespace aorta
