#include "core/trial/classify/printed_figures.hpp"

#include <cmath>

namespace aorta {
namespace {

constexpr std::size_t most_steps_stored = 100'000;

// The numbers that one pattern has matched so far.
struct Readings {
  std::size_t count = 0;
  double first = 0, last = 0, sum = 0, least = INFINITY, most = -INFINITY;
  std::string rejected;

  std::optional<double> add(std::string_view text, double scale) {
    text = trim(text);
    // `\S+` also takes the punctuation that ends a field.
    while (!text.empty() && contains(std::string_view(",;)]}%"), text.back())) text.remove_suffix(1);
    const auto number = parse_number(text);
    if (!number || !std::isfinite(*number)) {
      rejected = text_of("'{}'", abbreviate(printable(text), 40));
      return std::nullopt;
    }
    last = *number * scale;
    if (count++ == 0) first = last;
    sum += last;
    least = std::min(least, last);
    most = std::max(most, last);
    return last;
  }

  double reduced(const std::string& how) const {
    if (how == "mean") return sum / static_cast<double>(count);
    if (how == "first" || how == "last") return how == "first" ? first : last;
    return how == "sum" ? sum : (how == "min" ? least : most);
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

void record_figure(const MetricInfo& info, const std::string& reduce, const Readings& readings, const LogSearch& search,
                   Findings& findings) {
  std::string problem = search.problem;
  // An earlier value must not stand in for a final NaN.
  if (problem.empty() && !readings.rejected.empty())
    problem = text_of("its pattern matched {}, which is not a finite number", readings.rejected);
  if (problem.empty() && readings.count == 0) problem = "its pattern matched nothing in the output";
  if (problem.empty()) {
    findings.printed.add(info, readings.reduced(reduce));
  } else if (findings.verdict() == TrialVerdict::pass) {
    findings.notes.push_back(text_of("the metric '{}' is missing: {}", info.name, problem));
  }
}

}  // namespace

void read_printed_figures(const Recipe& recipe, const Logs& logs, const std::vector<Regex>& chatter,
                          Findings& findings) {
  if (recipe.metrics.empty() && !recipe.step_time_regex) return;
  std::vector<Readings> readings(recipe.metrics.size() + 1);
  std::vector<LogSearch> searches;
  for (const auto& metric : recipe.metrics) {
    searches.push_back({&metric.regex, [&metric, &seen = readings[searches.size()]](const Regex::Match& match,
                                                                                    const LogSearch::Locate&) {
                          const auto group = std::find_if(match.groups.begin() + 1, match.groups.end(),
                                                          [](const auto& text) { return text.has_value(); });
                          if (metric.reduce == "last") seen.rejected.clear();
                          seen.add(group != match.groups.end() ? **group : "", 1);
                          return metric.reduce != "first";
                        }});
  }
  if (recipe.step_time_regex) {
    searches.push_back({&*recipe.step_time_regex, [&, group = step_group(*recipe.step_time_regex)](
                                                      const Regex::Match& match, const LogSearch::Locate&) {
                          const auto ms = readings.back().add(match.groups[group.first].value_or(""), group.second);
                          if (ms && findings.step_times_ms.size() < most_steps_stored)
                            findings.step_times_ms.push_back(*ms);
                          return true;
                        }});
  }
  scan_logs(logs, searches, chatter);

  for (std::size_t index = 0; index < recipe.metrics.size(); ++index) {
    const auto& metric = recipe.metrics[index];
    record_figure({metric.name, metric.unit, metric.better, MetricRole::printed}, metric.reduce, readings[index],
                  searches[index], findings);
  }
  if (!recipe.step_time_regex) return;
  record_figure({step_time_metric, "ms", Direction::lower, MetricRole::step_time}, "mean", readings.back(),
                searches.back(), findings);
  if (readings.back().count > most_steps_stored) {
    findings.notes.push_back(
        text_of("only the first {} step times are listed; {} is the mean of all", most_steps_stored, step_time_metric));
  }
}

}  // namespace aorta
