#include "core/judge/gates.hpp"

#include <cmath>

#include <functional>
#include <set>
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
  GateCheck(const Run& run, const Gate& gate, GateResult result) : run_(run), gate_(gate), result_(std::move(result)) {}

  void consider(const Comparison& comparison) {
    const auto& estimate = comparison.estimate;
    // A kernel that appeared has no ratio; it shows in the sums.
    if (comparison.kind == Kind::kernel && !estimate.ratio) return;
    considered_ = true;
    const auto better = better_direction(run_, comparison);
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
    } else if (comparison.verdict == Verdict::inconclusive) {
      raise(gate_.trips_if_inconclusive ? GateStatus::tripped : GateStatus::warned,
            text_of("{} is inconclusive: {}{}", subject(comparison), change(comparison),
                    comparison.more_trials
                        ? text_of("; about {} would settle it", count_of(*comparison.more_trials, "more trial"))
                        : ""));
    } else if (const double harm = size_of(comparison) * (better == Direction::higher ? -1 : 1);
               result_.status == GateStatus::passed && harm > most_harm_) {
      most_harm_ = harm;
      result_.message = text_of("{} changed by {}; the limit is {}", subject(comparison), change(comparison),
                                limit_text(run_, gate_));
    }
  }

  GateResult finish(const std::function<std::string()>& explain_absence) {
    if (!considered_) raise(GateStatus::tripped, explain_absence());
    return std::move(result_);
  }

 private:
  void raise(GateStatus status, std::string message) {
    if (result_.status == GateStatus::tripped || result_.status == status) return;
    result_.status = status;
    result_.message = std::move(message);
  }

  double in_unit(const Comparison& comparison, double ratio) const {
    if (gate_.relative) return ratio - 1;
    return (ratio - 1) * comparison.estimate.baseline / (comparison.kind == Kind::metric ? 1 : 1e6);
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
    if (comparison.kind == Kind::kernel) return short_kernel_name(run_.kernels[comparison.id], 80);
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
  GateResult result_;
  bool considered_ = false;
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
  GateCheck check(
      run, gate, {text_of("{} <= {}", name, limit_text(run, gate)), run.cells[cell].cell.name, GateStatus::passed, ""});
  const bool has_kernels = std::ranges::any_of(
      comparisons, [&](const Comparison& each) { return each.kind == Kind::kernel_gate && each.id == index; });
  for (const auto& each : comparisons) {
    const bool applies = each.kind == Kind::metric ? run.metrics[each.id].name == gate.metric
                         : each.kind == Kind::kernel
                             ? has_kernels && gate.kernel && gate.kernel->found_in(run.kernels[each.id])
                             : each.id == index;
    if (applies) check.consider(each);
  }
  return check.finish([&] { return explain_missing(run, gate); });
}

// CPU time and memory are left out: a faster program may well use more of both.
GateResult apply_any_regression(const Run& run, std::size_t cell, std::span<const Comparison> comparisons) {
  const double threshold = run.recipe.judging.threshold;
  const Gate gate{.limit = threshold, .limit_text = text_of("{:g}%", 100 * threshold)};
  GateCheck check(run, gate, {"no regression", run.cells[cell].cell.name, GateStatus::passed, ""});
  const auto is_watched = [&](std::uint32_t metric) {
    return run.metrics[metric].role > MetricRole::other && run.metrics[metric].better != Direction::neither;
  };
  for (const auto& each : comparisons) {
    if (each.kind == Kind::kernel || (each.kind == Kind::metric && is_watched(each.id))) check.consider(each);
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

// Failing more often is a regression too.
void judge_failures(GateResult& result, const FailureRate& rate, const FailureRate& base) {
  if (result.status == GateStatus::tripped || !rate.p || rate.rate() <= base.rate()) return;
  result.status = rate.significant ? GateStatus::tripped : GateStatus::warned;
  result.message = text_of("it failed {} of {} against the baseline's {} of {}, which {}", rate.failed,
                           count_of(rate.valid, "trial"), base.failed, base.valid,
                           rate.significant ? "is more than chance" : "could be chance");
}

}  // namespace

std::vector<GateResult> apply_gates(const Run& run, std::size_t cell, std::span<const Comparison> comparisons,
                                    const std::vector<FailureRate>& rates) {
  std::vector<GateResult> results;
  const auto baseline = run.cells[cell].baseline;
  if (!baseline) return results;
  const auto& rate = rates[cell];
  for (std::uint32_t index = 0; index < run.recipe.judging.gates.size(); ++index) {
    auto& result = results.emplace_back(apply_gate(run, index, cell, comparisons));
    if (result.status == GateStatus::passed && rate.failed > 0)
      result.message += text_of(". This leaves out the {} of {} trials that failed.", rate.failed, rate.valid);
  }
  if (run.recipe.judging.fail_on_regression)
    judge_failures(results.emplace_back(apply_any_regression(run, cell, comparisons)), rate, rates[*baseline]);
  return results;
}

}  // namespace aorta
