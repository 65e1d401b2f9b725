#include "core/report/answer.hpp"

#include <cmath>
#include <map>

#include "support/console.hpp"
#include "support/display.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_table_rows = 8;
constexpr std::size_t few_conclusions = 4;

// The best first, and those with no figure last.
std::vector<const CellResult*> ranked_cells(const Results& results) {
  const auto objective = std::ranges::find(results.metrics, results.headline_metric.value_or(""), &MetricInfo::name);
  std::vector<const CellResult*> cells;
  for (const auto& cell : results.cells) {
    if (!cell.is_screened_out) cells.push_back(&cell);
  }
  if (objective == results.metrics.end() || !results.bisection.text.empty()) return cells;
  std::ranges::stable_sort(cells, {}, [&](const CellResult* cell) {
    const auto value = cell->typical_value(objective->name);
    return std::tuple(cell->name != or_none(results.best).cell, !value, !cell->broken_requirements.empty(),
                      as_cost(value.value_or(0), objective->better));
  });
  return cells;
}

// The first few, with the baseline and the last among them.
std::vector<const CellResult*> shown_cells(std::vector<const CellResult*> cells, const Results& results) {
  if (cells.size() <= most_table_rows + 1) return cells;
  for (auto at = cells.size() - 1; cells.size() > most_table_rows;) {
    if (cells[--at]->name != results.baseline_cell) cells.erase(cells.begin() + static_cast<std::ptrdiff_t>(at));
  }
  return cells;
}

// Those that the user declared come before times, and the objective is last.
Strings shown_metrics(const Results& results) {
  Strings names;
  if (results.pareto) names.push_back(results.pareto->metrics.back());
  for (const bool is_declared : {true, false}) {
    for (const auto& metric : results.metrics) {
      if (metric.role > MetricRole::other && (metric.role == MetricRole::printed) == is_declared)
        append_unique(names, metric.name);
    }
  }
  std::erase(names, results.headline_metric);
  names.resize(std::min<std::size_t>(names.size(), 3));
  std::ranges::reverse(names);
  if (results.headline_metric) names.push_back(*results.headline_metric);
  return names;
}

std::string verdict_in_table(const Results& results, const CellResult& cell, const ComparisonRow* compared) {
  const auto conclusion = std::ranges::find(results.conclusions, cell.name, &Conclusion::cell);
  if (cell.failure_rate_differs && conclusion != results.conclusions.end() && conclusion->fails_more)
    return "fails more";
  if (!cell.broken_requirements.empty() && cell.passed_count > 0) return "unfit";
  if (compared == nullptr) return "";
  if (compared->verdict == Verdict::inconclusive && cell.stopped == Stop::dropped) return "dropped";
  return compared->withheld ? "withheld" : name_of(compared->verdict);
}

// What a table gives up, in this order, to fit the screen.
struct Layout {
  std::span<const std::string> metrics;
  bool names_by_values = false;
  std::size_t name_width = SIZE_MAX;
};

std::string label_of(const CellResult& cell, const Layout& layout) {
  Strings values;
  for (const auto& setting : cell.settings) values.push_back(printable(setting.value));
  return abbreviate(layout.names_by_values ? join(values, ", ") : cell.name, layout.name_width);
}

std::string table_of(const Results& results, const std::vector<const CellResult*>& cells, const Layout& layout) {
  const auto metrics = layout.metrics;
  std::map<std::string, const ComparisonRow*> comparisons;
  for (const auto& each : results.comparisons) {
    if (each.name == results.headline_metric) comparisons[each.candidate] = &each;
  }
  Strings headings{"Cell", ">Passed"};
  for (const auto& metric : metrics) headings.push_back(">" + metric);
  if (results.cells.size() > 1) headings.insert(headings.end(), {"Change (95% interval)", "Verdict"});
  Table table(headings);
  for (const auto* cell : cells) {
    Strings row{label_of(*cell, layout), text_of("{}/{}", cell->passed_count, cell->trials)};
    for (const auto& metric : metrics) row.push_back(figure_text(cell->typical_value(metric)));
    const auto* compared = comparisons[cell->name];
    row.push_back(compared != nullptr ? compared->change() : (cell->baseline ? no_figure : "(baseline)"));
    row.push_back(verdict_in_table(results, *cell, compared));
    table.add(std::move(row));
  }
  return table.to_text();
}

std::string ranked_table(const Results& results) {
  const auto all = ranked_cells(results);
  const auto cells = shown_cells(all, results);
  const auto names = shown_metrics(results);
  Layout layout{names};
  const auto is_too_wide = [&] { return widest_line(table_of(results, cells, layout)) > screen_width(); };
  while (layout.metrics.size() > (results.pareto ? 2 : 1) && is_too_wide()) layout.metrics = layout.metrics.subspan(1);
  const auto axes = cells.empty() ? Strings() : names_in(cells.front()->settings, SIZE_MAX);
  layout.names_by_values = axes.size() > 1 && is_too_wide();
  for (std::size_t width = 100; width >= 24 && is_too_wide(); --width) layout.name_width = width;
  auto text =
      (layout.names_by_values ? paragraph(text_of("By {}:", join(axes, ", "))) : "") + table_of(results, cells, layout);
  if (cells.size() < all.size())
    text += text_of("The reports rank {}, which lie before the last row.\n",
                    count_of(all.size() - cells.size(), "more cell"));
  const auto base = std::ranges::find(results.cells, results.baseline_cell, &CellResult::name);
  if (results.halt && base != results.cells.end() && base->passed_count > 0 && all.front()->trials > 2 * base->trials)
    text += "Each change is from the rounds in which the baseline ran too.\n";
  return text;
}

// Of more than a few, only those with a cause, a failure or a second finding: a table has the rest.
std::vector<Conclusion> telling_conclusions(const Results& results, std::size_t most) {
  auto chosen = decisive_first(results.conclusions);
  if (chosen.size() <= few_conclusions && results.search.empty()) return chosen;
  std::erase_if(chosen, [](const Conclusion& each) { return !each.verdict || !each.says_more; });
  const auto of_best = std::ranges::find(chosen, or_none(results.best).cell, &Conclusion::cell);
  if (of_best != chosen.end() && of_best - chosen.begin() >= static_cast<std::ptrdiff_t>(most))
    std::swap(*of_best, chosen[most - 1]);
  chosen.resize(std::min(chosen.size(), most));
  return chosen;
}

}  // namespace

std::string lead_text(const Results& results) {
  std::string text = results.best ? paragraph(results.best->text) : "";
  if (results.best && !results.search.empty()) text += text_of("  {}\n", printable(results.best->command));
  if (results.overview) text += paragraph(*results.overview);
  for (const auto& line : results.findings()) text += paragraph(line);
  return text;
}

std::string verdicts_text(const Results& results, std::size_t most_conclusions, std::size_t most_cautions) {
  std::string text;
  Strings said;
  const auto told = telling_conclusions(results, most_conclusions);
  for (const auto& conclusion : told) {
    text += paragraph(conclusion.text);
    for (const auto& caution : results.cautions_under(conclusion))
      text += paragraph("  Caution: " + said.emplace_back(caution));
  }
  auto cautions = results.common_cautions();
  for (const auto& caution : results.cautions) {
    // The summary above has said which cells failed, and how.
    if (!contains(said, caution.text) && caution.kind != CautionKind::failures) append_unique(cautions, caution.text);
  }
  for (const auto& caution : first_of(cautions, most_cautions)) text += paragraph("Caution: " + caution);
  if (cautions.size() > most_cautions)
    text += text_of("The reports have {}.\n", count_of(cautions.size() - most_cautions, "more caution"));
  const auto is_open = [](const Conclusion& each) { return each.verdict == Verdict::inconclusive && !each.withheld; };
  if (!results.halt && results.conclusions.size() > few_conclusions && std::ranges::none_of(told, is_open) &&
      std::ranges::any_of(results.conclusions, is_open))
    text += "--trials auto settles what is inconclusive.\n";
  if (const auto warmup = results.warmup_text()) text += paragraph(*warmup);
  auto gates = results.gates;
  std::ranges::stable_sort(gates, std::greater(), &GateResult::status);
  for (const auto& gate : first_of(gates, most_cautions))
    text += paragraph(text_of("Gate '{}' {} for {}: {}", gate.gate, name_of(gate.status), gate.cell, gate.message));
  for (const auto status : {GateStatus::tripped, GateStatus::warned, GateStatus::passed}) {
    const auto more = std::ranges::count(std::span(gates).subspan(std::min(gates.size(), most_cautions)), status,
                                         &GateResult::status);
    if (more > 0) text += text_of("{} {}.\n", count_of(static_cast<std::size_t>(more), "more gate"), name_of(status));
  }
  return text;
}

std::string answer_text(const Results& results) {
  const bool is_large = results.conclusions.size() > (results.pareto ? few_conclusions : most_table_rows);
  const auto lead = lead_text(results);
  const auto verdicts = verdicts_text(results, is_large ? 3 : most_table_rows, is_large ? 3 : 8);
  return text_of("{}{}{}{}{}", lead, lead.empty() ? "" : "\n", ranked_table(results), verdicts.empty() ? "" : "\n",
                 verdicts);
}

}  // namespace aorta
