#include "core/report/history_view.hpp"

#include <cmath>

#include "core/report/words/causes.hpp"
#include "core/report/words/history.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/console.hpp"
#include "support/display.hpp"
#include "support/json.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

using Values = std::vector<std::optional<double>>;

// At least a tenth of the figure, so that noise looks like noise.
std::pair<double, double> drawn_range(const Values& values) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const auto value : values) {
    if (value) std::tie(low, high) = std::tuple(std::min(low, *value), std::max(high, *value));
  }
  const double margin = std::max(0.0, std::max(0.1 * std::abs(high), 1e-9) - (high - low)) / 2;
  return {low - margin, high + margin};
}

std::string spark_line(const Values& values) {
  constexpr std::size_t most_marks = 24;
  constexpr std::array bars{"\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588"};
  const auto [low, high] = drawn_range(values);
  const auto marks = std::min(values.size(), most_marks);
  std::string line;
  for (std::size_t mark = 1; mark <= marks; ++mark) {
    const auto value = values[mark * values.size() / marks - 1];
    line += value ? bars.at(static_cast<std::size_t>(std::lround(7 * (*value - low) / (high - low)))) : " ";
  }
  return line;
}

std::string history_heading(const History& history) {
  if (history.runs.size() == 1) return text_of("1 run, of {:.10}", history.runs.front().time);
  return text_of("{}, from {:.10} to {:.10}", count_of(history.runs.size(), "run"), history.runs.front().time,
                 history.runs.back().time);
}

// A run that has nothing to say needs no line for each of its cells.
Strings newest_lines(const History& history) {
  const auto alike = static_cast<std::size_t>(std::ranges::count(history.newest, Verdict::same, &Standing::verdict));
  Strings lines;
  for (const auto& standing : history.newest) {
    if (standing.verdict != Verdict::same || alike <= 3) lines.push_back(describe_standing(standing, history));
  }
  if (alike > 3) lines.push_back(text_of("{} cells are in line with the runs before.", alike));
  return lines;
}

Value change_entry(const LastingChange& change, const History& history) {
  auto causes = cause_entries(or_none(change.explanation));
  if (const auto& kernel = or_none(change.chief_kernel).kernel)
    causes.push_back({{Cause::kernel, kernel->name, kernel->delta_ns, or_none(change.chief_kernel).share},
                      to_value(causes::OneKernel{*kernel})});
  return Value::Object{{"run", history.runs[change.at].name},
                       {"cell", change.cell},
                       {"name", change.metric.name},
                       {"ratio", change.ratio},
                       {"kind", change.kind},
                       {"verdict", change.verdict},
                       {"text", describe_lasting_change(change, history)},
                       {"drift_from", change.is_drift ? Value(history.runs[change.before].name) : Value()},
                       {"causes", to_value(causes)},
                       {"environment_differences", to_value(change.differences)},
                       {"bisect", change.bisect_command.empty() ? Value() : Value(shell_words(change.bisect_command))},
                       {"facts", to_value(change)}};
}

bool has_values(const Trend& trend) {
  return std::ranges::any_of(trend.values, [](auto value) { return value.has_value(); });
}

}  // namespace

std::string history_text(const History& history) {
  Table table({"Cell and figure", "Oldest to newest", ">Newest", ">Noise"});
  for (const auto& trend : history.trends) {
    if (!has_values(trend)) continue;
    table.add(
        {trend.is_kernel ? "  " + short_kernel_name(trend.name, 30) : abbreviate(trend.cell + " " + trend.name, 32),
         spark_line(trend.values),
         figure_text(trend.values.back()) + (trend.values.back() && !trend.unit.empty() ? " " + trend.unit : ""),
         share_text(trend.noise)});
  }
  auto text = text_of("{}\n\n{}\n", history_heading(history), table.to_text());
  if (history.changes.empty()) text += "No lasting change.\n";
  for (const auto& change : history.changes)
    text += paragraph(describe_lasting_change(change, history)) +
            (change.bisect_command.empty() ? "" : text_of("  {}\n", shell_words(change.bisect_command)));
  text += "\n" + paragraph(text_of("The newest run, {}:", history.runs.back().name));
  for (const auto& line : newest_lines(history)) text += paragraph("  " + line);
  return text;
}

Value history_document(const History& history, const Strings& warnings) {
  Value::Array changes;
  for (const auto& change : history.changes) changes.push_back(change_entry(change, history));
  Value::Array newest;
  for (const auto& standing : history.newest)
    newest.emplace_back(Value::Object{{"cell", standing.cell},
                                      {"verdict", standing.verdict},
                                      {"ratio", standing.ratio},
                                      {"text", describe_standing(standing, history)},
                                      {"facts", to_value(standing.reason)}});
  return Value::Object{{"schema_version", 1},  {"changes", std::move(changes)},  {"newest", std::move(newest)},
                       {"warnings", warnings}, {"runs", to_value(history.runs)}, {"trends", to_value(history.trends)}};
}

Results history_results(const History& history, const Strings& warnings) {
  Results results{.kind = RunKind::history, .warnings = warnings};
  results.overview = history_heading(history);
  results.summary_lines = newest_lines(history);
  results.history = history_document(history, warnings);
  return results;
}

}  // namespace aorta
