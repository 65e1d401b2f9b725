#include "core/judge/conclusion.hpp"

#include <cmath>

#include "support/display.hpp"

namespace aorta {
namespace {

const char* time_noun(MetricRole role) {
  return role == MetricRole::gpu_time ? "GPU time" : (role == MetricRole::step_time ? "step time" : "wall time");
}

// "6.1% more GPU time (4.9 to 7.3)"
std::string describe_time(const Estimate& estimate, const char* noun) {
  if (!estimate.ratio) return text_of("no {} in the baseline", noun);
  const auto points = [](double ratio) { return 100 * std::abs(ratio - 1); };
  const int decimals = interval_decimals(estimate.low.value_or(0), estimate.high.value_or(0));
  auto text = text_of("{:.{}f}% {} {}", points(*estimate.ratio), decimals, estimate.rose ? "more" : "less", noun);
  if (!estimate.low || !estimate.high) return text;
  const auto [least, most] = std::minmax({points(*estimate.low), points(*estimate.high)});
  return text + text_of(" ({0:.{2}f} to {1:.{2}f})", least, most, decimals);
}

// "GPU time -0.2% (-0.8 to +0.4)", for an interval that may hold both signs.
std::string describe_change(const Estimate& estimate, const char* noun) {
  if (!estimate.ratio) return describe_time(estimate, noun);
  return text_of("{} {}", noun, change_text(estimate.ratio, estimate.low, estimate.high));
}

// "; its L2 Cache Hit Rate fell from 81% to 40%"
std::string describe_counters(const KernelChange& change) {
  std::string text;
  for (const auto& moved : change.counters) {
    const auto amount = [&](double value) {
      return moved.unit == "%" ? text_of("{:.0f}%", value) : significant(value);
    };
    text += text_of("{} its {} {} from {} to {}{}", text.empty() ? ";" : ", and", moved.title,
                    moved.after > moved.before ? "rose" : "fell", amount(moved.before), amount(moved.after),
                    moved.unit == "%" || moved.unit.empty() ? "" : " " + moved.unit);
  }
  return text;
}

std::string describe_cause(const Run& run, const std::vector<KernelChange>& changes) {
  double total = 0;
  for (const auto& change : changes) total += change.delta_ns();
  const auto top =
      std::ranges::find_if(changes, [&](const KernelChange& change) { return change.delta_ns() * total > 0; });
  if (top == changes.end()) return "";
  const auto name = [&](std::uint32_t kernel) { return short_kernel_name(run.kernels[kernel], 80); };
  std::string how = text_of("which {}", name_of(top->kind()));
  if (top->replaces) {
    how = "which replaced " + name(*top->replaces);
  } else if (top->kind() == ChangeKind::changed) {
    const bool by_calls = top->from_calls_ns() / top->delta_ns() > 0.5;
    how = by_calls ? (total > 0 ? "called more often" : "called less often")
                   : (total > 0 ? "whose calls are slower" : "whose calls are faster");
  }
  const double share = top->delta_ns() / total;
  if (share < 0.1) return ", spread over many kernels";
  return text_of(", and {} of that is {}, {}", share > 0.995 ? "all" : text_of("{:.0f}%", 100 * share),
                 name(top->kernel), how + describe_counters(*top));
}

std::string describe_speed(const Run& run, const Comparison& comparison, const std::string& base,
                           const std::vector<KernelChange>& changes) {
  const auto role = run.metrics[comparison.id].role;
  const auto time = describe_time(comparison.estimate, time_noun(role));
  const auto change = describe_change(comparison.estimate, time_noun(role));
  const auto cause = role == MetricRole::gpu_time ? describe_cause(run, changes) : "";
  switch (comparison.verdict) {
    case Verdict::same:
      return text_of("is as fast as {}, within {:g}%: {}.", base, 100 * run.recipe.judging.threshold, change);
    case Verdict::better: return text_of("is faster than {}: {}{}.", base, time, cause);
    case Verdict::worse: return text_of("is slower than {}: {}{}.", base, time, cause);
    case Verdict::inconclusive: break;
  }
  if (!comparison.estimate.low) {
    if (comparison.estimate.ratio == 1)
      return text_of("took the same {} as {}, in too few trials for a verdict.", time_noun(role), base);
    return text_of("took {} than {}{}. {} a side cannot tell that from noise.", time, base, cause,
                   count_of(comparison.estimate.trials, "trial"));
  }
  return text_of("against {} is inconclusive: {}. {}", base, change,
                 comparison.more_trials
                     ? text_of("About {} would settle it.", count_of(*comparison.more_trials, "more trial"))
                     : "The noise is too great for more trials to settle it.");
}

// A kernel can change for certain while the total hides it.
std::string describe_hidden_kernel(const Run& run, std::span<const Comparison> comparisons) {
  const Comparison* largest = nullptr;
  const auto size = [](const Comparison& each) { return std::abs(each.estimate.candidate - each.estimate.baseline); };
  for (const auto& each : comparisons) {
    if (each.kind != Comparison::Kind::kernel || each.verdict < Verdict::better || each.estimate.ratio.value_or(0) == 0)
      continue;
    if (largest == nullptr || size(each) > size(*largest)) largest = &each;
  }
  if (largest == nullptr) return "";
  return text_of(" Still, {} takes {}.", short_kernel_name(run.kernels[largest->id], 80),
                 describe_time(largest->estimate, "time"));
}

std::string describe_failures(const FailureRate& rate, const FailureRate& base) {
  if (!rate.p) return "";
  const auto counts = text_of(" failed {} of {} against the baseline's {} of {}", rate.failed,
                              count_of(rate.valid, "trial"), base.failed, base.valid);
  if (rate.rate() == base.rate()) return counts + ".";
  return text_of("{}, a {} rate that {} (p = {:.2g}).", counts, rate.rate() < base.rate() ? "lower" : "higher",
                 rate.significant ? "is more than chance" : "could be chance", *rate.p);
}

}  // namespace

Conclusion conclude(const Run& run, std::size_t cell, std::span<const Comparison> comparisons,
                    const std::vector<KernelChange>& changes, const std::vector<FailureRate>& rates) {
  const auto& name = run.cells[cell].cell.name;
  const auto baseline = run.cells[cell].baseline.value_or(cell);
  const auto& base = run.cells[baseline].cell.name;
  const auto role_of = [&](const Comparison& each) {
    return each.kind == Comparison::Kind::metric ? run.metrics[each.id].role : MetricRole::other;
  };
  const auto headline = std::ranges::max_element(comparisons, {}, role_of);
  const auto counts = describe_failures(rates[cell], rates[baseline]);
  const auto failures = counts.empty() ? "" : " It" + counts;
  const bool fails_more = rates[cell].p && rates[cell].rate() > rates[baseline].rate();

  if (headline == comparisons.end() || role_of(*headline) < MetricRole::wall_time) {
    const auto reason = rates[cell].valid == rates[cell].failed           ? "it has no passing trial"
                        : rates[baseline].valid == rates[baseline].failed ? "the baseline has no passing trial"
                                                                          : "they have no measure of time in common";
    return {.cell = name,
            .fails_more = fails_more,
            .text = text_of("{} cannot be timed against {}: {}.{}", name, base, reason, failures)};
  }
  // That a cell fails matters more than how fast it is when it does not.
  auto text = text_of("{}{} {}", fails_more ? text_of("{}{} In its passing trials, ", name, counts) : "", name,
                      describe_speed(run, *headline, base, changes));
  if (headline->verdict < Verdict::better) text += describe_hidden_kernel(run, comparisons);
  return {name,
          headline->verdict,
          run.metrics[headline->id].name,
          headline->estimate.ratio,
          fails_more,
          fails_more ? text : text + failures};
}

std::optional<std::string> overview_of(const std::vector<Conclusion>& all) {
  if (all.size() < 4) return std::nullopt;
  Strings counts;
  for (const auto& [verdict, words] :
       std::initializer_list<std::pair<std::optional<Verdict>, const char*>>{{Verdict::better, "faster"},
                                                                             {Verdict::worse, "slower"},
                                                                             {Verdict::same, "as fast"},
                                                                             {Verdict::inconclusive, "inconclusive"},
                                                                             {std::nullopt, "not timed"}}) {
    const auto count = std::ranges::count(all, verdict, &Conclusion::verdict);
    if (count > 0) counts.push_back(text_of("{} {}", count, words));
  }
  auto text = text_of("Of {} cells against the baseline: {}.", all.size(), join(counts, ", "));
  const auto failing = std::ranges::count_if(all, &Conclusion::fails_more);
  if (failing > 0) text += text_of(" {} failed more often.", failing);
  const auto sorted = decisive_first(all);
  const auto best = std::ranges::find_if(
      sorted, [](const Conclusion& each) { return each.verdict == Verdict::better && !each.fails_more; });
  if (best != sorted.end())
    text += text_of(" The largest gain is {}, at {}.", best->cell, change_text(best->ratio, {}, {}));
  return text;
}

}  // namespace aorta
