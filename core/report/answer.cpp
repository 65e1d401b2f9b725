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
      if (metric.is_chief() && (metric.role == MetricRole::printed) == is_declared) append_unique(names, metric.name);
    }
  }
  std::erase(names, results.headline_metric);
  names.resize(std::min<std::size_t>(names.size(), 3));
  std::ranges::reverse(names);
  if (results.headline_metric) names.push_back(*results.headline_metric);
  return names;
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
    row.push_back(cell->label ? name_of(*cell->label) : "");
    table.add(std::move(row));
  }
  return table.to_text();
}

std::string ranked_table(const Results& results) {
  const auto all = results.ranked_cells();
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
  if (results.steering_end && base != results.cells.end() && base->passed_count > 0 &&
      all.front()->trials > 2 * base->trials)
    text += "Each change is from the rounds in which the baseline ran too.\n";
  return text;
}

}  // namespace

std::string lead_text(const Results& results) {
  std::string text = results.best ? paragraph(results.best->text) : "";
  if (results.best && !results.search.empty()) text += text_of("  {}\n", printable(results.best->command));
  if (results.overview) text += paragraph(*results.overview);
  for (const auto& line : results.summary_lines) text += paragraph(line);
  return text;
}

std::string verdicts_text(const Results& results, std::size_t most_conclusions, std::size_t most_cautions) {
  std::string text;
  const auto told = results.notable_conclusions(most_conclusions);
  for (const auto* conclusion : told) {
    text += paragraph(conclusion->text);
    for (const auto& caution : results.cautions_under(*conclusion)) text += paragraph("  Caution: " + caution);
  }
  auto cautions = results.cautions_beside(told);
  // The summary above has said which cells failed, and how.
  std::erase_if(cautions, [&](const CautionEntry* each) {
    return each->kind == CautionKind::failures &&
           std::ranges::count(results.conclusions, each->cell, &ConclusionEntry::cell) > 0;
  });
  for (const auto* caution : first_of(cautions, most_cautions)) text += paragraph("Caution: " + caution->text);
  if (cautions.size() > most_cautions)
    text += text_of("The reports have {}.\n", count_of(cautions.size() - most_cautions, "more caution"));
  const auto is_open = [](const ConclusionEntry& each) {
    return each.verdict == Verdict::inconclusive && !each.withheld;
  };
  if (!results.steering_end && results.conclusions.size() > few_conclusions &&
      std::ranges::none_of(told, [&](const ConclusionEntry* each) { return is_open(*each); }) &&
      std::ranges::any_of(results.conclusions, is_open))
    text += "--trials auto settles what is inconclusive.\n";
  if (results.warmup_text) text += paragraph(*results.warmup_text);
  auto gates = results.gates;
  std::ranges::stable_sort(gates, std::greater(), &GateEntry::status);
  for (const auto& gate : first_of(gates, most_cautions))
    text += paragraph(text_of("Gate '{}' {} for {}: {}", gate.gate, name_of(gate.status), gate.cell, gate.message));
  for (const auto status : {GateStatus::tripped, GateStatus::warned, GateStatus::passed}) {
    const auto more =
        std::ranges::count(std::span(gates).subspan(std::min(gates.size(), most_cautions)), status, &GateEntry::status);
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
