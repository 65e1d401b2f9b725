#include "core/measure/counters/evaluator.hpp"

#include <cmath>
#include <set>

#include "support/averages.hpp"
#include "support/error.hpp"

namespace aorta {

constexpr std::int64_t most_channels = 1024;

FormulaEvaluator::FormulaEvaluator(const Definitions& definitions, DeviceValues device, SumsView all,
                                   const NameTable& names)
    : definitions_(definitions), device_(std::move(device)) {
  std::set<aorta_name> recorded;
  for (const auto* sums : all) {
    for (const auto& value : sums->values) recorded.insert(value.first);
  }
  for (const auto counter : recorded) {
    const auto& text = names.text(counter);
    const auto bracket = std::min(text.find('['), text.size());
    const auto alias = definitions.aliases.find(text.substr(0, bracket));
    counters_[lower(alias != definitions.aliases.end() ? alias->second + text.substr(bracket) : text)] = counter;
    const auto channel =
        parse_integer(text.substr(bracket).empty() ? "" : text.substr(bracket + 1, text.size() - bracket - 2));
    if (channel >= 0 && channel < most_channels) channels_ = std::max<std::size_t>(channels_, *channel + 1);
  }
}

SumsList FormulaEvaluator::having(const Formula& formula, SumsView sums) const {
  SumsList kept(sums.begin(), sums.end());
  for (const auto& name : formula.counters) {
    const auto counter = counters_.find(lower(name));
    if (counter == counters_.end() && !contains(formula.optional_counters, name)) return {};
    if (counter != counters_.end())
      std::erase_if(kept, [&](const CounterSums* each) { return !each->values.contains(counter->second); });
  }
  if (formula.needs_time)
    std::erase_if(kept, [](const CounterSums* each) { return each->duration_ns.value_or(0) <= 0; });
  return kept;
}

Evaluation FormulaEvaluator::evaluate_channels(const Formula& formula, SumsView sums) const {
  auto whole = evaluate(formula, sums);
  std::vector<double> values;
  for (std::size_t channel = 0; channel < channels_; ++channel) {
    if (const auto value = whole.channels.emplace_back(evaluate(formula, sums, channel).value))
      values.push_back(*value);
  }
  if (!values.empty()) whole.value = mean_of(values);
  return whole;
}

Evaluation FormulaEvaluator::evaluate(const Formula& formula, SumsView sums, std::size_t channel) const {
  std::vector<aorta_name> needed;
  Strings needed_names;
  Strings lacking;
  Evaluation result;
  for (const auto& name : formula.counters) {
    const auto stem = name.substr(0, name.find('['));
    const auto counter = counters_.find(lower(stem == name ? name : text_of("{}[{}]", stem, channel)));
    if (counter != counters_.end()) {
      needed.push_back(counter->second);
      needed_names.push_back(stem);
    } else {
      (contains(formula.optional_counters, name) ? result.assumed_zero : lacking).push_back(name);
    }
  }
  if (!lacking.empty())
    return {.reason = "the recording lacks " + abbreviate(join(lacking, ", "), 120), .is_uncounted = true};

  std::vector<double> totals(needed.size());
  double duration_ns = 0;
  bool lacks_times = false;
  for (const auto* each : sums) {
    if (!std::ranges::all_of(needed, [&](aorta_name name) { return each->values.contains(name); })) continue;
    if (formula.needs_time && each->duration_ns.value_or(0) <= 0) {
      lacks_times = true;
      continue;
    }
    for (std::size_t at = 0; at < needed.size(); ++at) totals[at] += each->values.at(needed[at]);
    duration_ns += each->duration_ns.value_or(0);
    result.dispatches += each->dispatches;
  }
  if (result.dispatches == 0) {
    return {.reason = lacks_times ? "the dispatches have no usable times" : "no dispatch had all its counters"};
  }

  Expression::Lookup lookup = [&](const Expression::Reference& reference) -> Expression::Operand {
    const auto& name = reference.name;
    if (const auto at = std::ranges::find(needed_names, name); at != needed_names.end()) {
      return totals[static_cast<std::size_t>(at - needed_names.begin())];
    }
    if (contains(result.assumed_zero, name)) return 0.0;
    if (name == "duration_ns") return duration_ns;
    if (name == "dispatches") return result.dispatches;
    if (const auto value = device_.find(name); value != device_.end()) return value->second;
    if (const auto term = definitions_.terms.find(name); term != definitions_.terms.end())
      return term->second.evaluate(lookup);
    result.missing_spec = name;
    fail("the device's {0} is not known; supply it with --spec {0}=VALUE", name);
  };
  try {
    const auto value = formula.expression.evaluate(lookup);
    if (!std::holds_alternative<double>(value) || !std::isfinite(std::get<double>(value)))
      fail("it is not a finite number");
    result.value = std::get<double>(value);
  } catch (const DivisionByZero&) {
    result.reason = "its denominator counted nothing";
  } catch (const Error& error) {
    result.reason = error.what();
  }
  return result;
}

}  // namespace aorta
