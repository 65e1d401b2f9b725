#include "core/judge/gates.hpp"

#include <cmath>
#include <functional>
#include <set>
#include <utility>
#include "core/judge/bias.hpp"
#include "core/judge/eligibility.hpp"
#include "core/judge/shortfall.hpp"
#include "core/judge/wording.hpp"
#include "support/display.hpp"

namespace aorta {
namespace {

using Kind = Comparison::Kind;

// Of an absolute limit, with a blank before it; empty if it has none.
std::string unit_text(const Run& run, const Gate& gate) {
  if (gate.kernel) return " ms";
  const auto metric = run.find_metric(gate.metric);
  const auto unit = metric ? run.metrics[*metric].unit : "";
  return unit.empty() ? "" : " " + (unit == "%" ? "points" : unit);
}

std::string limit_text(const Run& run, const Gate& gate) {
  return gate.limit_text + (gate.relative ? "" : unit_text(run, gate));
}

class GateCheck {
 public:
  GateCheck(const Run& run, const Gate& gate, const StoredCell& cell, std::string name)
      : run_(run), gate_(gate), cell_(cell), result_{std::move(name), cell.cell.name} {}

  void consider(const Comparison& comparison) {
    const auto& estimate = comparison.estimate;
    // A kernel that appeared has no ratio; it shows in the sums.
    if (comparison.kind == Kind::kernel && !estimate.ratio) return;
    considered_ = true;
    const auto better = better_direction(run_, comparison);
    const bool is_named = std::exchange(is_first_, false) || comparison.kind == Kind::kernel_gate ||
                          (comparison.kind == Kind::metric && !gate_.metric.empty());
    note_certainty(comparison, better, is_named);
    // Not the verdict: a gate may be tighter than the threshold within which a change is "same".
    const bool is_regression = comparison.significant && estimate.rose != (better == Direction::higher);
    if (better == Direction::neither && comparison.kind == Kind::metric &&
        run_.metrics[comparison.id].role == MetricRole::counter) {
      raise(GateStatus::tripped,
            text_of("{} is neither better nor worse for being higher. To gate it, define it with 'better' "
                    "in a file under AORTA_METRICS_PATH",
                    subject(comparison)));
    } else if (better == Direction::neither) {
      raise(GateStatus::tripped, text_of("{} does not say which way is better; add 'better: lower' or 'better: higher'",
                                         subject(comparison)));
    } else if (is_regression && std::abs(size_of(comparison)) > gate_.limit) {
      raise(GateStatus::tripped, text_of("{} is worse by more than {}: {}", subject(comparison),
                                         limit_text(run_, gate_), change(comparison)));
    } else if (comparison.withheld) {
      raise(gate_.trips_if_inconclusive || hides_a_regression(comparison) ? GateStatus::tripped : GateStatus::warned,
            text_of("{} gets no verdict, because {}", subject(comparison), describe_bias(comparison)));
    } else if (comparison.has_doubtful_tail && is_named) {
      raise(gate_.trips_if_inconclusive ? GateStatus::tripped : GateStatus::warned,
            text_of("{} is inconclusive: {} in typical trials, but some were much slower.{}", subject(comparison),
                    change(comparison), advice_on_trials(run_)));
    } else if (comparison.verdict == Verdict::inconclusive && !is_surely_within(comparison, better)) {
      raise(gate_.trips_if_inconclusive ? GateStatus::tripped : GateStatus::warned,
            text_of("{} is inconclusive: {}.{}", subject(comparison), change(comparison), advice_on_trials(run_)));
    } else if (const double harm = size_of(comparison) * (better == Direction::higher ? -1 : 1);
               result_.status == GateStatus::passed && harm > most_harm_) {
      most_harm_ = harm;
      result_.message = text_of("{} changed by {}; the limit is {}", subject(comparison), change(comparison),
                                limit_text(run_, gate_));
    }
  }

  GateResult finish(const std::function<std::string()>& explain_absence) {
    if (!considered_) raise(GateStatus::tripped, explain_absence());
    result_.is_settled = is_surely_tripped_ || !is_in_doubt_;
    return std::move(result_);
  }

 private:
  // The ends of the interval, in the unit of the limit and with harm positive.
  std::optional<std::pair<double, double>> harm_interval(const Comparison& comparison, Direction better) const {
    const auto& estimate = comparison.estimate;
    if (!estimate.low || !estimate.high) return std::nullopt;
    const double sign = better == Direction::higher ? -1 : 1;
    return std::minmax({sign * in_unit(comparison, *estimate.low), sign * in_unit(comparison, *estimate.high)});
  }

  // Otherwise a sweep would run on until the change is within the threshold, though the gate allows much more.
  bool is_surely_within(const Comparison& comparison, Direction better) const {
    const auto harm = harm_interval(comparison, better);
    return run_.looks() == Looks::any_number && harm && harm->second <= gate_.limit;
  }

  // What a gate names must be settled. Of all else that it watches, only what looks like a regression keeps it open,
  // since some of a hundred small kernels would stay in doubt for ever.
  void note_certainty(const Comparison& comparison, Direction better, bool is_named) {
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

  void raise(GateStatus status, std::string message) {
    if (result_.status == GateStatus::tripped || result_.status == status) return;
    result_.status = status;
    result_.message = std::move(message);
  }

  // A recording that only the candidate has cut short is as good as missing. Timeouts are judged by their rate.
  bool hides_a_regression(const Comparison& comparison) const {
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

  bool is_over_the_limit_on_its_own(Comparison comparison, Direction better) const {
    for (auto* end : {&comparison.estimate.low, &comparison.estimate.high}) {
      if (*end) **end *= comparison.carry_over_factor;
    }
    const auto harm = harm_interval(comparison, better);
    return harm && harm->first > 0 && (harm->first + harm->second) / 2 > gate_.limit;
  }

  double in_unit(const Comparison& comparison, double ratio) const {
    if (gate_.relative) return ratio - 1;
    return (ratio - 1) * std::abs(comparison.estimate.baseline) / (comparison.kind == Kind::metric ? 1 : 1e6);
  }

  // The change, in the unit of the limit.
  double size_of(const Comparison& comparison) const {
    const auto& estimate = comparison.estimate;
    if (estimate.ratio) return in_unit(comparison, *estimate.ratio);
    return gate_.relative ? std::copysign(HUGE_VAL, estimate.candidate)
                          : estimate.candidate / (comparison.kind == Kind::metric ? 1 : 1e6);
  }

  std::string subject(const Comparison& comparison) const {
    if (comparison.kind == Kind::metric) return run_.metrics[comparison.id].name;
    if (comparison.kind != Kind::kernel_gate) return short_kernel_name(run_.kernels[comparison.id], 80);
    return "the total of the matching kernels";
  }

  std::string change(const Comparison& comparison) const {
    const auto& estimate = comparison.estimate;
    if (gate_.relative && !estimate.ratio) return "from 0 to " + significant(estimate.candidate);
    if (gate_.relative) return change_text(estimate.ratio, estimate.low, estimate.high);
    const auto amount = [](double value) { return (value > 0 ? "+" : "") + significant(value); };
    auto text = amount(size_of(comparison)) + unit_text(run_, gate_);
    if (!estimate.low || !estimate.high) return text;
    const auto [low, high] = std::minmax({in_unit(comparison, *estimate.low), in_unit(comparison, *estimate.high)});
    return text + text_of(" ({} to {})", amount(low), amount(high));
  }

  const Run& run_;
  const Gate& gate_;
  const StoredCell& cell_;
  GateResult result_;
  bool considered_ = false;
  bool is_first_ = gate_.metric.empty() && !gate_.kernel;  // the gate on any regression starts with the objective
  bool is_in_doubt_ = false;
  bool is_surely_tripped_ = false;
  double most_harm_ = -HUGE_VAL;
};

std::string near_kernel(const Run& run, const Regex& pattern) {
  std::set<std::string> words;
  for (const auto& name : run.kernels) {
    if (pattern.found_in(name)) return "";
    if (has_text(name, pattern.pattern()))
      return " The pattern is a regular expression; put \\Q before it to match it as it is.";
    for (auto& word : split(name.substr(0, 300), " <>(),:*&")) words.insert(std::move(word));
  }
  return did_you_mean(pattern.pattern(), {words.begin(), words.end()});
}

std::string explain_missing(const Run& run, const Gate& gate) {
  if (gate.kernel)
    return "no kernel matches in the passing trials of this cell, or of its baseline." + near_kernel(run, *gate.kernel);
  Strings names;
  for (const auto& metric : run.metrics) names.push_back(metric.name);
  return text_of("{} is missing from the passing trials of this cell, or of its baseline.{}", gate.metric,
                 contains(names, gate.metric) ? "" : did_you_mean(gate.metric, names));
}

GateResult apply_gate(const Run& run, std::uint32_t index, std::size_t cell, std::span<const Comparison> comparisons) {
  const auto& gate = run.recipe.judging.gates[index];
  const auto name = gate.kernel ? "kernel " + gate.kernel->pattern() : gate.metric;
  GateCheck check(run, gate, run.cells[cell], text_of("{} <= {}", name, limit_text(run, gate)));
  const bool has_kernels = std::ranges::any_of(
      comparisons, [&](const Comparison& each) { return each.kind == Kind::kernel_gate && each.id == index; });
  for (const auto& each : comparisons) {
    const bool applies = each.kind == Kind::metric ? run.metrics[each.id].name == gate.metric
                         : each.kind == Kind::kernel
                             ? has_kernels && gate.kernel && gate.kernel->found_in(run.kernels[each.id])
                             : each.kind == Kind::kernel_gate && each.id == index;
    if (applies) check.consider(each);
  }
  return check.finish([&] { return explain_missing(run, gate); });
}

// CPU time and memory are left out, unless one is the objective: a faster program may well use more of both.
GateResult apply_any_regression(const Run& run, std::size_t cell, std::optional<std::uint32_t> objective,
                                std::span<const Comparison> comparisons) {
  const double threshold = run.recipe.judging.threshold;
  const Gate gate{.limit = threshold, .limit_text = text_of("{:g}%", 100 * threshold)};
  GateCheck check(run, gate, run.cells[cell], "no regression");
  const bool by_steps = gates_by_steps(run);
  const auto is_watched = [&](std::uint32_t metric) {
    if (by_steps && metric != objective && run.metrics[metric].role == MetricRole::gpu_time) return false;
    return metric == objective || (by_steps && run.metrics[metric].name == step_gpu_time_metric) ||
           (run.metrics[metric].role > MetricRole::other && run.metrics[metric].better != Direction::neither);
  };
  // The first to trip it is the one that its message names.
  if (const auto* compared = find_comparison(comparisons, objective)) check.consider(*compared);
  for (const auto& each : comparisons) {
    if (each.kind == (by_steps ? Kind::step_kernel : Kind::kernel) ||
        (each.kind == Kind::metric && is_watched(each.id)))
      check.consider(each);
  }
  const auto& base = run.cells[run.cells[cell].baseline.value_or(cell)];
  for (std::uint32_t metric = 0; metric < run.metrics.size(); ++metric) {
    if (!is_watched(metric) || metric_samples(base, metric).empty() || !metric_samples(run.cells[cell], metric).empty())
      continue;
    return {"no regression", run.cells[cell].cell.name, GateStatus::tripped,
            run.metrics[metric].name + " is missing from the passing trials of this cell"};
  }
  return check.finish([&] {
    return std::ranges::any_of(base.trials, &StoredTrial::is_sample)
               ? "there is nothing to compare: the two have no measure of speed in common"
               : "there is nothing to compare: the baseline has no passing trial";
  });
}

// Whatever the figures that are left may show.
void trip_for_good(GateResult& result, std::string message) {
  result.status = GateStatus::tripped;
  result.is_settled = true;
  result.message = std::move(message);
}

void judge_not_finite(GateResult& result, const std::string& metric, const StoredCell& cell, const StoredCell& base) {
  for (const auto* side : {&base, &cell}) {
    if (const auto count = side->not_finite_trials(metric); count > 0)
      trip_for_good(result, text_of("{} is NaN or infinite in {} of {}", metric, count_of(count, "trial"),
                                    side == &cell ? "this cell" : "the baseline"));
  }
}

// A figure that neither side gave may be the one that regressed. If other cells gave it, it may be theirs alone.
void judge_absent_figure(GateResult& result, const Run& run, const std::string& name, const StoredCell& cell,
                         const StoredCell& base) {
  const auto metric = run.find_metric(name);
  const auto gave_it = [&](const StoredCell& each) { return metric && !metric_samples(each, *metric).empty(); };
  if (result.status == GateStatus::tripped || gave_it(cell) || gave_it(base)) return;
  const auto message = text_of("neither side gave {}, so a regression in it would go unseen", name);
  if (std::ranges::none_of(run.cells, gave_it))
    return trip_for_good(result, message + ". Check that the recipe still matches what the command writes.");
  if (result.status == GateStatus::warned) return;
  result.status = GateStatus::warned;
  result.message = message;
}

// The metrics that the recipe asks for and that say which way is better.
Strings expected_metrics(const Recipe& recipe) {
  Strings names;
  if (recipe.judging.objective) names.push_back(*recipe.judging.objective);
  if (recipe.step_time_regex) append_unique(names, step_time_metric);
  for (const auto& declared : recipe.metrics) {
    if (declared.better != Direction::neither) append_unique(names, declared.name);
  }
  return names;
}

// Trials that never ended, or gave no figure, say nothing of it, and a gate must not pass on those that are left.
void judge_lost_trials(GateResult& result, std::string_view what, const Incidence& own, const Incidence& base,
                       bool trips_if_inconclusive) {
  if (result.status == GateStatus::tripped || own.share() <= base.share() || base.trials == 0) return;
  const bool is_sure = own.surely_exceeds(base) || (base.events == 0 && 2 * own.events == own.trials);
  result.status = is_sure || trips_if_inconclusive ? GateStatus::tripped : GateStatus::warned;
  result.is_settled = is_sure;
  result.message =
      text_of("it {} in {} of {} against the baseline's {} of {}{}", what, own.events, count_of(own.trials, "trial"),
              base.events, base.trials, is_sure ? "" : ", which could be chance");
}

void judge_silent_trials(GateResult& result, const Run& run, const std::string& name, const StoredCell& cell,
                         const StoredCell& base, bool trips_if_inconclusive) {
  judge_not_finite(result, name, cell, base);
  if (const auto metric = run.find_metric(name))
    judge_lost_trials(result, "gave no " + name, trials_without(run, cell, *metric), trials_without(run, base, *metric),
                      trips_if_inconclusive);
}

// Failing more often is a regression too.
void judge_failures(GateResult& result, const FailureRate& rate, const FailureRate& base) {
  if (result.status == GateStatus::tripped || !rate.p || rate.rate() <= base.rate()) return;
  result.status = rate.significant ? GateStatus::tripped : GateStatus::warned;
  result.is_settled = rate.significant;
  result.message = text_of("it failed {} of {} against the baseline's {} of {}, which {}", rate.failed,
                           count_of(rate.valid, "trial"), base.failed, base.valid,
                           rate.significant ? "is more than chance" : "could be chance");
}

}  // namespace

std::vector<GateResult> apply_gates(const Run& run, std::size_t cell, std::optional<std::uint32_t> objective,
                                    std::span<const Comparison> comparisons, const std::vector<FailureRate>& rates) {
  std::vector<GateResult> results;
  const auto baseline = run.cells[cell].baseline;
  if (!baseline) return results;
  const auto& rate = rates[cell];
  const auto& own = run.cells[cell];
  const auto& base = run.cells[*baseline];
  for (std::uint32_t index = 0; index < run.recipe.judging.gates.size(); ++index) {
    auto& result = results.emplace_back(apply_gate(run, index, cell, comparisons));
    const auto& gate = run.recipe.judging.gates[index];
    judge_lost_trials(result, "timed out", {own.timeouts(), own.trials.size()}, {base.timeouts(), base.trials.size()},
                      gate.trips_if_inconclusive);
    judge_silent_trials(result, run, gate.metric, own, base, gate.trips_if_inconclusive);
    if (const auto unclean = unclean_trials(own).events; result.status == GateStatus::passed && unclean > 0)
      result.message += text_of(". This leaves out the {} of {} trials that {}.", unclean, own.trials.size(),
                                unclean == rate.failed ? "failed" : "did not pass");
  }
  if (!run.recipe.judging.fail_on_regression) return results;
  auto& result = results.emplace_back(apply_any_regression(run, cell, objective, comparisons));
  const auto errors = own.count(TrialVerdict::error);
  judge_lost_trials(result, errors == own.timeouts() ? "timed out" : "ended in an error", {errors, own.trials.size()},
                    {base.count(TrialVerdict::error), base.trials.size()}, false);
  judge_failures(result, rate, rates[*baseline]);
  for (const auto& name : expected_metrics(run.recipe)) {
    judge_silent_trials(result, run, name, own, base, false);
    judge_absent_figure(result, run, name, own, base);
  }
  return results;
}

}  // namespace aorta
