#include <functional>

#include "plugins/reporters/markdown/pages.hpp"
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/table.hpp"

namespace aorta::markdown {
namespace {

struct MatrixColumn {
  const char* heading;
  std::function<std::string(const CellResult&)> text;  // empty where a cell has nothing to show
};

using Cells = std::vector<CellResult>;

std::string failures_text(const CellResult& cell) {
  const auto valid = cell.passed_count + cell.failed_count;
  return text_of("{} / {}{}", cell.failed_count, valid, valid == 0 ? " (no valid trials)" : "");
}

std::string errors_text(const CellResult& cell) {
  return text_of("{} / {}{}", cell.error_count, cell.trials, cell.is_unreliable() ? " (unreliable)" : "");
}

std::string mean_step_text(const CellResult& cell) {
  return cell.step_source == StepSource::missing ? "n/a" : text_of("{:.1f}", cell.steps.mean);
}

std::string summary_table(const Cells& cells) {
  const auto is_pair = [](const CellResult& cell) {
    return cell.mitigations.size() == 2 && cell.params.empty() && std::ranges::count(cell.name, '-') == 1;
  };
  const bool has_errors = std::ranges::any_of(cells, [](const CellResult& cell) { return cell.error_count > 0; });
  std::vector<MatrixColumn> columns{{"Cell", &CellResult::name}};
  if (std::ranges::all_of(cells, is_pair)) {
    columns = {{"Mitigation", [](const CellResult& cell) { return cell.mitigations[0]; }},
               {"Diagnostic", [](const CellResult& cell) { return cell.mitigations[1]; }}};
  }
  columns.insert(columns.end(),
                 {{"Environment", [](const CellResult&) { return "local"; }},
                  {"Failure rate", [](const CellResult& cell) { return text_of("{:.0f}%", 100 * cell.failure_rate); }},
                  {"Failures", failures_text},
                  {"Errors", [&](const CellResult& cell) { return has_errors ? errors_text(cell) : ""; }},
                  {"Top failure", [](const CellResult& cell) { return or_none(cell.top_failure); }},
                  {"Top warn", [](const CellResult& cell) { return or_none(cell.top_warning); }},
                  {"Stop after", [](const CellResult& cell) { return or_none(cell.stop_after_note); }},
                  {"Iters", &CellResult::iterations_text},
                  {"Mean step (ms)", mean_step_text},
                  {"Confound", &CellResult::confound},
                  {"Directory", [](const CellResult& cell) { return cell.directory + "/"; }}});
  std::erase_if(columns, [&](const MatrixColumn& column) {
    return std::ranges::all_of(cells, [&](const CellResult& cell) { return column.text(cell).empty(); });
  });
  Strings headings;
  for (const auto& column : columns) headings.emplace_back(column.heading);
  Table table(headings);
  for (const auto& cell : cells) {
    Strings row;
    for (const auto& column : columns) row.push_back(column.text(cell).empty() ? no_figure : column.text(cell));
    table.add(std::move(row));
  }
  return table.to_markdown();
}

std::string rates_section(const Cells& cells) {
  if (std::ranges::all_of(cells, [](const CellResult& cell) { return cell.failed_count == 0; })) return "";
  Table table({"Cell", "Failed", "Rate (95% interval)", "Against the baseline"});
  for (const auto& cell : cells) {
    const auto& interval = cell.failure_rate_interval;
    const auto* reading = cell.failure_rate_differs ? "differs by more than chance" : "could be chance";
    table.add({cell.name, failures_text(cell),
               interval ? text_of("{} ({} to {})", share_text(cell.failure_rate), share_text(interval->low),
                                  share_text(interval->high))
                        : no_figure,
               cell.failure_rate_p ? text_of("{} (p = {:.2g})", reading, *cell.failure_rate_p) : no_figure});
  }
  return "\n## Failure rates\n\n" + table.to_markdown();
}

std::string evidence_section(const Cells& cells) {
  std::string text;
  for (const auto& cell : cells) {
    const auto name = markdown_text(cell.name);
    if (cell.error) text += text_of("- **{}**: {}\n", name, markdown_text(*cell.error));
    for (const auto& evidence : cell.evidence) {
      text += text_of("- **{}**, {} in {} (first: {}{}): {}\n", name, markdown_text(evidence.id),
                      count_of(evidence.trials, "trial"), markdown_text(evidence.log),
                      evidence.line ? text_of(":{}", *evidence.line) : "", markdown_text(evidence.text));
    }
  }
  return text.empty() ? "" : "\n## What fired\n\n" + text;
}

}  // namespace

std::string matrix_page(const Results& results) {
  const auto& cells = results.cells;
  const auto& source = or_none(results.recipe_source);
  const auto baseline = std::ranges::find(cells, results.baseline_cell, &CellResult::name);
  const auto step = baseline != cells.end() ? mean_step_text(*baseline) : "n/a";
  auto page = "# Triage Matrix - _subprocess\n\n" + warnings_block(results.warnings);
  page += label_line("Ticket", results.ticket.value_or("(none)")) + "**Workload**: _subprocess  \n";
  page +=
      label_line("Recipe", source.path ? text_of("{} (sha256:{})", *source.path, or_none(source.sha256).substr(0, 10))
                                       : "(flags)");
  page += label_line("Trials per cell", text_of("{}{}", results.stop_after || results.steering_end ? "up to " : "",
                                                results.trials_per_cell));
  page += label_line("Steps per trial", "1") + label_line("Run timestamp", results.run_timestamp);
  page += text_of("**Baseline cell**: {} (mean step time = {}{})\n", markdown_text(results.baseline_cell), step,
                  step == "n/a" ? "" : " ms");
  page += "\n## Reproduction Summary\n\n" + summary_table(cells);
  page +=
      "\nThis table is about failures. Mean step includes failed trials, and Confound's `no effect` means no fewer "
      "failures\nthan the baseline, whatever the speed. For speed, see the verdicts and `perf.md`.\n";
  if (const auto conclusions = conclusions_list(results); !conclusions.empty())
    page += "\n## Verdicts\n\n" + conclusions + metrics_table(results);
  return page + rates_section(cells) + evidence_section(cells) + spread_section(results) +
         "\n## Notes\n\n"
         "- Failures are counted among valid trials. A trial that could not start, or timed out without a hang, is an "
         "error instead.\n"
         "- Confound says whether a mitigation may only hide a failure by running slower: `speed (+N%)` is slower than "
         "the\n  threshold allows, `no effect` fails no less often than the baseline, `-` fails less often at no such "
         "cost, "
         "and `n/a`\n  has no timing to compare.\n"
         "- `perf.md` has timings, metrics and kernels. `recipe.resolved.yaml` replays this sweep.\n";
}

}  // namespace aorta::markdown
