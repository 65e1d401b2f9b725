#include "core/judge/gates/gate_check.hpp"

#include <cmath>
#include <utility>

#include "core/judge/verdicts/bias.hpp"
#include "core/judge/verdicts/comparisons.hpp"
#include "core/judge/verdicts/shortfall.hpp"

namespace aorta {

GateRule rule_of(const Run& run, const Gate& gate, GateType type) {
  GateRule rule{.type = type, .limit = gate.limit, .is_relative = gate.relative};
  if (type == GateType::no_regression) return rule;
  rule.limit_as_given = gate.limit_text;
  if (gate.kernel) {
    rule.kernel_pattern = gate.kernel->pattern();
    rule.unit = "ms";
  } else {
    rule.metric = gate.metric;
    if (const auto metric = run.find_metric(gate.metric)) rule.unit = run.metrics[*metric].unit;
  }
  return rule;
}

GateCheck::GateCheck(const Run& run, const Gate& gate, const StoredCell& cell, GateType type)
    : run_(run), gate_(gate), cell_(cell), result_{rule_of(run, gate, type)} {}

void GateCheck::consider(const Comparison& comparison) {
  using Kind = Comparison::Kind;
  const auto& estimate = comparison.estimate;
  // A kernel that appeared has no ratio; it shows in the sums.
  if (comparison.kind == Kind::kernel && !estimate.ratio) return;
  // The gate on any regression names nothing, and is shown the objective first.
  const bool is_first = !std::exchange(has_considered_one_, true);
  const bool is_named = result_.rule.type == GateType::no_regression
                            ? is_first
                            : comparison.kind == Kind::kernel_gate || comparison.kind == Kind::metric;
  const auto better = better_direction(run_, comparison);
  note_certainty(comparison, better, is_named);
  // Not the verdict: a gate may be tighter than the threshold within which a change is "same".
  const bool is_regression = comparison.significant && estimate.rose != (better == Direction::higher);
  const auto if_in_doubt = gate_.trips_if_inconclusive ? GateStatus::tripped : GateStatus::warned;
  const double harm = as_cost(size_of(comparison), better);
  if (better == Direction::neither) {
    raise(GateStatus::tripped, gates::NoDirection{run_.metrics[comparison.id]});
  } else if (is_regression && std::abs(harm) > gate_.limit) {
    raise(GateStatus::tripped, gates::Regressed{change_of(comparison)});
  } else if (comparison.withheld) {
    raise(hides_a_regression(comparison) ? GateStatus::tripped : if_in_doubt,
          gates::Withheld{subject_of(comparison), comparison.withholding()});
  } else if (comparison.has_doubtful_tail && is_named) {
    raise(if_in_doubt, gates::Inconclusive{change_of(comparison), true, advice_on_trials(run_)});
  } else if (comparison.verdict == Verdict::inconclusive && !is_surely_within(comparison, better)) {
    raise(if_in_doubt, gates::Inconclusive{change_of(comparison), false, advice_on_trials(run_)});
  } else if (result_.status == GateStatus::passed && harm > most_harm_) {
    most_harm_ = harm;
    result_.reason = gates::WithinLimit{change_of(comparison)};
  }
}

GateResult GateCheck::finish(gates::Reason if_nothing_was_shown) {
  if (!has_considered_one_) raise(GateStatus::tripped, std::move(if_nothing_was_shown));
  result_.is_settled = is_surely_tripped_ || !is_in_doubt_;
  return std::move(result_);
}

// The ends of the interval, in the unit of the limit and with harm positive.
std::optional<std::pair<double, double>> GateCheck::harm_interval(const Comparison& comparison,
                                                                  Direction better) const {
  const auto& estimate = comparison.estimate;
  if (!estimate.low || !estimate.high) return std::nullopt;
  const double sign = better == Direction::higher ? -1 : 1;
  return std::minmax({sign * in_unit(comparison, *estimate.low), sign * in_unit(comparison, *estimate.high)});
}

// Otherwise a sweep would run on until the change is within the threshold, though the gate allows much more.
bool GateCheck::is_surely_within(const Comparison& comparison, Direction better) const {
  const auto harm = harm_interval(comparison, better);
  return run_.looks() == Looks::any_number && harm && harm->second <= gate_.limit;
}

// What a gate names must be settled. Of all else that it watches, only what looks like a regression keeps it open,
// since some of a hundred small kernels would stay in doubt for ever.
void GateCheck::note_certainty(const Comparison& comparison, Direction better, bool is_named) {
  if (better == Direction::neither) return;
  const auto harm = harm_interval(comparison, better);
  is_in_doubt_ |= is_named && comparison.has_doubtful_tail;
  if (!harm) {
    is_in_doubt_ |= is_named && comparison.estimate.ratio && !comparison.significant;
  } else if (harm->first > gate_.limit && comparison.significant) {
    is_surely_tripped_ = true;
  } else {
    is_in_doubt_ |= harm->second > gate_.limit && (is_named || harm->first > 0);
  }
}

// A recording that only the candidate has cut short is as good as missing. Timeouts are judged by their rate.
bool GateCheck::hides_a_regression(const Comparison& comparison) const {
  const auto better = better_direction(run_, comparison);
  const auto& base = run_.cells[cell_.baseline.value_or(0)];
  if (comparison.of_baseline != Bias::none) return false;
  switch (comparison.of_candidate) {
    case Bias::cut_recording: return true;
    case Bias::slow_trials: return in_unit(comparison, 1 + untrimmed_harm(run_, cell_, comparison)) > gate_.limit;
    case Bias::less_work:
      return or_none(find_shortfall(run_, cell_, base, comparison.id, Strictness::flattering)).is_sure;
    case Bias::carry_over: return is_over_the_limit_on_its_own(comparison, better);
    default: return false;
  }
}

bool GateCheck::is_over_the_limit_on_its_own(Comparison comparison, Direction better) const {
  for (auto* end : {&comparison.estimate.low, &comparison.estimate.high}) {
    if (*end) **end *= comparison.carry_over_factor;
  }
  const auto harm = harm_interval(comparison, better);
  return harm && harm->first > 0 && (harm->first + harm->second) / 2 > gate_.limit;
}

double GateCheck::in_unit(const Comparison& comparison, double ratio) const {
  if (gate_.relative) return ratio - 1;
  return (ratio - 1) * std::abs(comparison.estimate.baseline) / (comparison.kind == Comparison::Kind::metric ? 1 : 1e6);
}

// The change, in the unit of the limit.
double GateCheck::size_of(const Comparison& comparison) const {
  const auto& estimate = comparison.estimate;
  if (estimate.ratio) return in_unit(comparison, *estimate.ratio);
  return gate_.relative ? std::copysign(HUGE_VAL, estimate.candidate)
                        : estimate.candidate / (comparison.kind == Comparison::Kind::metric ? 1 : 1e6);
}

void GateCheck::raise(GateStatus status, gates::Reason reason) {
  if (result_.status == GateStatus::tripped || result_.status == status) return;
  result_.status = status;
  result_.reason = std::move(reason);
}

gates::Subject GateCheck::subject_of(const Comparison& comparison) const {
  if (comparison.kind == Comparison::Kind::metric) return {.metric = run_.metrics[comparison.id].name};
  if (comparison.kind == Comparison::Kind::kernel_gate) return {};
  return {.kernel = run_.kernels[comparison.id]};
}

gates::Change GateCheck::change_of(const Comparison& comparison) const {
  gates::Change change{subject_of(comparison), comparison.estimate, {size_of(comparison)}};
  if (const auto interval = harm_interval(comparison, Direction::lower))
    std::tie(change.amount.low, change.amount.high) = *interval;
  return change;
}

}  // namespace aorta
