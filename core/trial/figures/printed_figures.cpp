#include "core/trial/figures/printed_figures.hpp"

#include "core/trial/figures/numbers.hpp"
#include "core/trial/figures/outputs.hpp"

#include <cmath>
#include <deque>
#include <utility>

namespace aorta {
namespace {

// The numbers that one pattern has matched so far.
struct Readings {
  std::vector<double> values;
  std::string rejected;
  std::size_t rejections = 0;
  bool has_not_finite = false;     // among the rejected
  std::string grouped;             // an example, if commas were read as separating thousands
  bool has_decimal_comma = false;  // which would make that a guess

  std::optional<double> add(std::string_view text) {
    text = trim(text);
    // `\S+` also takes the punctuation that ends a field.
    while (!text.empty() && contains(std::string_view(",;)]}%"), text.back())) text.remove_suffix(1);
    const bool is_grouped = has_thousands_commas(text);
    if (is_grouped && grouped.empty()) grouped = text;
    const auto number = is_grouped ? parse_number(replace_all(text, ",", "")) : parse_number(text);
    if (!number || !std::isfinite(*number)) {
      has_decimal_comma |= parse_number(replace_all(text, ",", ".")).has_value() && has_text(text, ",");
      has_not_finite |= spells_no_finite_number(text);
      ++rejections;
      rejected = text_of("'{}'", abbreviate(printable(text), 40));
      return std::nullopt;
    }
    return values.emplace_back(*number);
  }

  void forget_rejections() {
    rejected.clear();
    has_not_finite = false;
  }
};

// A group named for a unit gives the step time in that unit. Otherwise the first group, or the whole match, is in ms.
std::pair<std::size_t, double> step_group(const Regex& regex) {
  for (const auto& [name, group] : regex.named_groups()) {
    const auto unit = name.substr(name.rfind('_') + 1);
    if (unit == "s" || unit == "sec" || unit == "seconds") return {group, 1e3};
    if (unit == "ms" || unit == "us" || unit == "ns") return {group, unit == "ms" ? 1 : (unit == "us" ? 1e-3 : 1e-6)};
  }
  return {std::min<std::size_t>(1, regex.group_count()), 1};
}

// A line that another rank broke into must not cost the trial all its steps.
void pass_over_few_rejections(Readings& steps, Findings& findings) {
  if (steps.rejections == 0 || steps.has_not_finite || steps.has_decimal_comma || steps.values.size() < 2 ||
      (steps.rejections > 1 && 10 * steps.rejections > steps.values.size()))
    return;
  findings.notes.push_back(
      text_of("the step times leave out {} that the pattern matched and that is no number, such as {}",
              count_of(steps.rejections, "text"), std::exchange(steps.rejected, "")));
}

// Whether the readings make a figure. If not, a note says why.
bool check_readings(const std::string& name, const Readings& readings, const LogSearch& search, Findings& findings) {
  std::string problem = search.problem;
  if (problem.empty() && readings.has_decimal_comma && !readings.grouped.empty())
    problem = text_of("the comma in '{}' may be a decimal one; print with LC_NUMERIC=C", readings.grouped);
  // An earlier value must not stand in for a final NaN.
  if (problem.empty() && !readings.rejected.empty())
    problem = text_of("its pattern matched {}, which is not a finite number", readings.rejected);
  if (!readings.rejected.empty() && readings.has_not_finite) findings.not_finite.push_back(name);
  if (problem.empty() && readings.values.empty()) problem = "its pattern matched nothing in the output";
  if (problem.empty() && !readings.grouped.empty())
    findings.asides.push_back(text_of("in {}, commas are read as separating thousands", name));
  if (!problem.empty() && findings.verdict() == TrialVerdict::pass)
    findings.notes.push_back(text_of("the metric '{}' is missing: {}", name, problem));
  return problem.empty();
}

// What a step cost, by a number that step_time_regex captured. The text around it may show that it is a rate.
void add_printed_step(double number, std::string_view captured, std::string_view text, double ms_per_unit,
                      MeasuredSteps& steps) {
  const auto start = static_cast<std::size_t>(captured.data() - text.data());
  const auto unit = unit_of_number(text.substr(0, start), text.substr(start + captured.size()));
  if (unit == PrintedUnit::other_rate) steps.rate = {throughput_metric, "/s", Direction::higher, MetricRole::printed};
  if (unit == PrintedUnit::other_rate || unit == PrintedUnit::steps_per_second) {
    if (number > 0) steps.add(1000 / number);
  } else {
    steps.add(number * (unit == PrintedUnit::seconds_per_step ? 1000 : ms_per_unit));
  }
}

}  // namespace

MeasuredSteps read_declared_steps(const Regex& pattern, const Logs& logs, const std::vector<Regex>& chatter,
                                  Findings& findings) {
  const auto group = step_group(pattern);
  Readings readings;
  MeasuredSteps steps;
  const auto take = [&](const Regex::Match& match, const LogSearch::Locate&) {
    const auto captured = match.groups[group.first].value_or("");
    if (const auto number = readings.add(captured))
      add_printed_step(*number, captured, match.subject, group.second, steps);
    return true;
  };
  std::vector searches{LogSearch{&pattern, take}};
  scan_logs(logs, searches, chatter);
  pass_over_few_rejections(readings, findings);
  if (check_readings(step_time_metric, readings, searches.front(), findings)) return steps;
  findings.step_times_ms = std::move(steps.costs);  // they still show how far it came
  return {};
}

void read_printed_metrics(const Recipe& recipe, const Logs& logs, const std::vector<Regex>& chatter,
                          Findings& findings) {
  struct Printed {
    const DeclaredMetric* metric;
    Readings readings{};
    std::optional<OutputBuilder> output{};
  };
  std::deque<Printed> printed;
  std::vector<LogSearch> searches;
  for (const auto& metric : recipe.metrics) {
    if (!metric.regex) continue;
    auto& own = printed.emplace_back(Printed{&metric});
    if (is_compared_by_value(recipe, metric)) own.output.emplace(recipe, metric.name, OutputUnit::value);
    searches.push_back({&*metric.regex, [&metric, &own](const Regex::Match& match, const LogSearch::Locate&) {
                          const auto group = std::find_if(match.groups.begin() + 1, match.groups.end(),
                                                          [](const auto& text) { return text.has_value(); });
                          if (metric.reduce == "last") own.readings.forget_rejections();
                          const auto value = own.readings.add(group != match.groups.end() ? **group : "");
                          if (own.output) own.output->add_value(value.value_or(NAN));
                          return metric.reduce != "first";
                        }});
  }
  scan_logs(logs, searches, chatter);
  for (std::size_t index = 0; auto& [metric, readings, output] : printed) {
    if (output) std::move(*output).finish(findings);
    if (check_readings(metric->name, readings, searches[index++], findings))
      findings.printed.add({metric->name, metric->unit, metric->better, MetricRole::printed},
                           reduce_values(readings.values, metric->reduce));
  }
}

}  // namespace aorta
