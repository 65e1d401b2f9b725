#include "core/report/words/gates.hpp"

#include <set>

#include "core/report/words/figures.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

bool is_absolute(const GateRule& rule) { return rule.type == GateType::at_most || rule.type == GateType::at_least; }

std::string watched_by(const GateRule& rule) {
  return rule.kernel_pattern ? "kernel " + *rule.kernel_pattern : or_none(rule.metric);
}

// With a blank before it; empty if there is none.
std::string unit_of_change(const GateRule& rule) {
  if (rule.is_relative || rule.unit.empty()) return "";
  return rule.unit == "%" ? " points" : " " + rule.unit;
}

std::string limit_text(const GateRule& rule) {
  return rule.limit_as_given.value_or(text_of("{:g}%", 100 * rule.limit)) + unit_of_change(rule);
}

std::string near_kernel(const Run& run, const std::string& pattern) {
  const Regex regex(pattern);
  std::set<std::string> words;
  for (const auto& name : run.kernels) {
    if (regex.found_in(name)) return "";
    if (has_text(name, pattern)) return " The pattern is a regular expression; put \\Q before it to match it as it is.";
    for (auto& word : split(name.substr(0, 300), " <>(),:*&")) words.insert(std::move(word));
  }
  return did_you_mean(pattern, {words.begin(), words.end()});
}

// Has a sentence for each reason that a gate can give.
class GateWords {
 public:
  GateWords(const GateRule& rule, const Run& run) : rule_(rule), run_(run) {}

  std::string operator()(const gates::WithinLimit& fact) const {
    return text_of("{} changed by {}; the limit is {}", subject(fact.change.subject), amount(fact.change),
                   limit_text(rule_));
  }

  std::string operator()(const gates::Regressed& fact) const {
    return text_of("{} is worse by more than {}: {}", subject(fact.change.subject), limit_text(rule_),
                   amount(fact.change));
  }

  std::string operator()(const gates::Inconclusive& fact) const {
    return text_of("{} is inconclusive: {}{}.{}", subject(fact.change.subject), amount(fact.change),
                   fact.has_slow_trials ? " in typical trials, but some were much slower" : "",
                   describe_advice(fact.advice));
  }

  std::string operator()(const gates::Withheld& fact) const {
    return text_of("{} gets no verdict, because {}", subject(fact.subject), describe_withholding(fact.because));
  }

  std::string operator()(const gates::NoDirection& fact) const {
    if (fact.metric.role == MetricRole::counter)
      return text_of(
          "{} is neither better nor worse for being higher. To gate it, define it with 'better' in a file under "
          "AORTA_METRICS_PATH",
          fact.metric.name);
    return text_of("{} does not say which way is better; add 'better: lower' or 'better: higher'", fact.metric.name);
  }

  std::string operator()(const gates::Missing& fact) const {
    if (!fact.metric && fact.may_be_the_baseline)
      return "no kernel matches in the passing trials of this cell, or of its baseline." +
             near_kernel(run_, or_none(rule_.kernel_pattern));
    const auto names = run_.metric_names();
    return text_of("{} is missing from the passing trials of this cell{}.{}", fact.metric.value_or(watched_by(rule_)),
                   fact.may_be_the_baseline ? ", or of its baseline" : "",
                   fact.metric && !contains(names, *fact.metric) ? did_you_mean(*fact.metric, names) : "");
  }

  std::string operator()(const gates::NeitherSideGave& fact) const {
    return text_of("neither side gave {}, so a regression in it would go unseen{}", fact.metric,
                   fact.no_cell_gave ? ". Check that the recipe still matches what the command writes." : "");
  }

  std::string operator()(const gates::NothingToCompare& fact) const {
    return fact.baseline_passed ? "there is nothing to compare: the two have no measure of speed in common"
                                : "there is nothing to compare: the baseline has no passing trial";
  }

  std::string operator()(const gates::OtherResults& fact) const { return describe_difference(fact.difference); }

  std::string operator()(const gates::NotFinite& fact) const {
    const auto* side = fact.of_baseline ? " of the baseline" : " of this cell";
    return text_of("{} is NaN or infinite in {}{}", fact.metric, count_of(fact.trials, "trial"),
                   is_absolute(rule_) ? "" : side);
  }

  std::string operator()(const gates::LostTrials& fact) const {
    const auto counts =
        text_of("{} against the baseline's {} of {}", of_trials(fact.own), fact.baseline.events, fact.baseline.trials);
    const auto* doubt = fact.is_sure ? "" : ", which could be chance";
    switch (fact.how) {
      case gates::Loss::timed_out: return text_of("it timed out in {}{}", counts, doubt);
      case gates::Loss::erred: return text_of("it ended in an error in {}{}", counts, doubt);
      case gates::Loss::no_metric: return text_of("it gave no {} in {}{}", or_none(fact.metric), counts, doubt);
      case gates::Loss::failed: break;
    }
    return text_of("it failed {}{}", counts, fact.is_sure ? ", which is more than chance" : doubt);
  }

  std::string operator()(const gates::Reading& fact) const {
    const auto& [value, low, high] = fact.typical;
    const auto* unit = rule_.kernel_pattern ? " ms" : "";
    auto typical = text_of("{} is {}{}{}", watched_by(rule_), significant(value), unit,
                           low ? text_of(" ({} to {})", figure_text(low), figure_text(high)) : "");
    if (fact.beyond.events > 0)
      return text_of("{}, but beyond the limit in {}, at worst {}{}", typical, of_trials(fact.beyond),
                     significant(fact.worst), unit);
    if (fact.is_within_noise) return typical + ", and the limit is within the noise";
    if (fact.trials_without == 0) return typical;
    return text_of("{}, but {} did not give it", typical, count_of(fact.trials_without, "passing trial"));
  }

 private:
  static std::string subject(const gates::Subject& subject) {
    if (subject.kernel) return short_kernel_name(*subject.kernel, 80);
    return subject.metric.value_or("the total of the matching kernels");
  }

  std::string amount(const gates::Change& change) const {
    if (rule_.is_relative && !change.estimate.ratio) return "from 0 to " + significant(change.estimate.candidate);
    if (rule_.is_relative) return change_text(change.estimate);
    const auto with_sign = [](double value) { return (value > 0 ? "+" : "") + significant(value); };
    const auto& [value, low, high] = change.amount;
    return with_sign(value) + unit_of_change(rule_) +
           (low && high ? text_of(" ({} to {})", with_sign(*low), with_sign(*high)) : "");
  }

  const GateRule& rule_;
  const Run& run_;
};

}  // namespace

std::string name_of_gate(const GateRule& rule) {
  if (rule.type == GateType::no_regression) return "no regression";
  if (!is_absolute(rule)) return text_of("{} <= {}", watched_by(rule), limit_text(rule));
  return text_of("{} {} {}", watched_by(rule), rule.type == GateType::at_most ? "at most" : "at least",
                 or_none(rule.limit_as_given));
}

std::string describe_gate(const GateResult& result, const Run& run) {
  auto text = result.reason ? std::visit(GateWords(result.rule, run), *result.reason) : "";
  if (result.left_out.events == 0) return text;
  return text_of("{}. This leaves out the {} that {}.", text, of_trials(result.left_out),
                 result.left_out_all_failed ? "failed" : "did not pass");
}

}  // namespace aorta
