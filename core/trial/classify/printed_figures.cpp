#include "core/trial/classify/printed_figures.hpp"

#include <cmath>
#include <utility>

namespace aorta {
namespace {

constexpr std::size_t most_steps_stored = 100'000;

// "1,050" and "12,345.6", but not "0,050" or "12,5".
bool has_thousands_commas(std::string_view text) {
  static const Regex grouped(R"(^-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?$)");
  return has_text(text, ",") && grouped.found_in(text);
}

// The numbers that one pattern has matched so far.
struct Readings {
  std::size_t count = 0;
  double first = 0, last = 0, sum = 0, least = INFINITY, most = -INFINITY;
  std::string rejected;
  std::size_t rejections = 0;
  bool has_not_finite = false;     // among the rejected
  std::string grouped;             // an example, if commas were read as separating thousands
  bool has_decimal_comma = false;  // which would make that a guess

  std::optional<double> add(std::string_view text, double scale) {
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
    last = *number * scale;
    if (count++ == 0) first = last;
    sum += last;
    least = std::min(least, last);
    most = std::max(most, last);
    return last;
  }

  void forget_rejections() {
    rejected.clear();
    has_not_finite = false;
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

void add_step(double ms, Findings& findings) {
  if (findings.step_times_ms.size() < most_steps_stored) return findings.step_times_ms.push_back(ms);
  ++findings.unlisted_steps.count;
  findings.unlisted_steps.sum_ms += ms;
}

// A line that another rank broke into must not cost the trial all its steps.
void pass_over_few_rejections(Readings& steps, Findings& findings) {
  if (steps.rejections == 0 || steps.has_not_finite || steps.has_decimal_comma || steps.count < 2 ||
      (steps.rejections > 1 && 10 * steps.rejections > steps.count))
    return;
  findings.notes.push_back(
      text_of("the step times leave out {} that the pattern matched and that is no number, such as {}",
              count_of(steps.rejections, "text"), std::exchange(steps.rejected, "")));
}

void record_figure(const MetricInfo& info, const std::string& reduce, const Readings& readings, const LogSearch& search,
                   Findings& findings) {
  std::string problem = search.problem;
  if (problem.empty() && readings.has_decimal_comma && !readings.grouped.empty())
    problem = text_of("the comma in '{}' may be a decimal one; print with LC_NUMERIC=C", readings.grouped);
  // An earlier value must not stand in for a final NaN.
  if (problem.empty() && !readings.rejected.empty())
    problem = text_of("its pattern matched {}, which is not a finite number", readings.rejected);
  if (!readings.rejected.empty() && readings.has_not_finite) findings.not_finite.push_back(info.name);
  if (problem.empty() && readings.count == 0) problem = "its pattern matched nothing in the output";
  if (problem.empty()) {
    findings.printed.add(info, readings.reduced(reduce));
    if (!readings.grouped.empty())
      findings.asides.push_back(text_of("in {}, commas are read as separating thousands", info.name));
  } else if (findings.verdict() == TrialVerdict::pass) {
    findings.notes.push_back(text_of("the metric '{}' is missing: {}", info.name, problem));
  }
}

}  // namespace

bool spells_no_finite_number(std::string_view text) {
  static const Regex spelling(
      R"((?i)^[-+]?(?:(?:nan|inf|infinity)\b|[\d.]+e\+?(?:3[1-9]\d|[4-9]\d\d)|1\.#(?:INF|IND|QNAN)|\xE2\x88\x9E))");
  return spelling.found_in(text);
}

void read_printed_figures(const Recipe& recipe, const Logs& logs, const std::vector<Regex>& chatter,
                          Findings& findings) {
  if (recipe.metrics.empty() && !recipe.step_time_regex) return;
  std::vector<Readings> readings(recipe.metrics.size() + 1);
  std::vector<LogSearch> searches;
  std::vector<const DeclaredMetric*> printed;
  for (const auto& metric : recipe.metrics) {
    if (!metric.regex) continue;
    printed.push_back(&metric);
    searches.push_back({&*metric.regex, [&metric, &seen = readings[searches.size()]](const Regex::Match& match,
                                                                                     const LogSearch::Locate&) {
                          const auto group = std::find_if(match.groups.begin() + 1, match.groups.end(),
                                                          [](const auto& text) { return text.has_value(); });
                          if (metric.reduce == "last") seen.forget_rejections();
                          seen.add(group != match.groups.end() ? **group : "", 1);
                          return metric.reduce != "first";
                        }});
  }
  if (recipe.step_time_regex) {
    searches.push_back({&*recipe.step_time_regex, [&, group = step_group(*recipe.step_time_regex)](
                                                      const Regex::Match& match, const LogSearch::Locate&) {
                          const auto ms = readings.back().add(match.groups[group.first].value_or(""), group.second);
                          if (ms) add_step(*ms, findings);
                          return true;
                        }});
  }
  scan_logs(logs, searches, chatter);

  for (std::size_t index = 0; index < printed.size(); ++index) {
    const auto& metric = *printed[index];
    record_figure({metric.name, metric.unit, metric.better, MetricRole::printed}, metric.reduce, readings[index],
                  searches[index], findings);
  }
  if (!recipe.step_time_regex) return;
  pass_over_few_rejections(readings.back(), findings);
  record_figure({step_time_metric, "ms", Direction::lower, MetricRole::step_time}, "mean", readings.back(),
                searches.back(), findings);
  if (findings.unlisted_steps.count > 0)
    findings.asides.push_back(
        text_of("only the first {} step times are listed; {} is the mean of all", most_steps_stored, step_time_metric));
}

}  // namespace aorta
