#include <set>

#include "plugins/reporters/markdown/pages.hpp"
#include "schemas/gpu/kernel_labels.hpp"
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/table.hpp"

namespace aorta::markdown {
namespace {

std::string row_name(const Results& results, const CellResult& cell) {
  return cell.name + (results.kind == RunKind::sweep && cell.name == results.baseline_cell ? " (baseline)" : "");
}

std::string cautions_block(const Results& results) {
  constexpr std::size_t most_cautions = 30;
  Strings texts;
  for (const auto& caution : first_of(results.cautions, most_cautions)) texts.push_back(caution.text);
  if (results.cautions.size() > most_cautions)
    texts.push_back(text_of("and {} more", results.cautions.size() - most_cautions));
  return texts.empty() ? "" : text_of("\n{}\n", trim(warnings_block(texts)));
}

std::string timing_section(const Results& results) {
  Table table({"Cell", "Trials", "Iters", "Mean", "Std", "Min", "p50", "p90", "p99", "Max", "Wall (s)", "Source"});
  for (const auto& cell : results.cells) {
    const auto figure = [&](double value, bool known) {
      return cell.error ? "error" : (known ? text_of("{:.3f}", value) : "n/a");
    };
    Strings row{row_name(results, cell), std::to_string(cell.trials), cell.iterations_text};
    const auto& steps = cell.steps;
    for (const double ms : {steps.mean, steps.deviation, steps.least, steps.p50, steps.p90, steps.p99, steps.most})
      row.push_back(figure(ms, cell.step_source != StepSource::missing));
    row.insert(row.end(), {figure(cell.mean_wall_seconds, cell.trials > 0), name_of(cell.step_source)});
    table.add(std::move(row));
  }
  return "\n## Step timing (ms)\n\n" + table.to_markdown();
}

std::string findings_section(const Value& explanation) {
  if (explanation.is_null()) return "";
  auto text = text_of("\n## What to fix\n\n{}\n\n", markdown_text(explanation["text"].text()));
  for (std::size_t number = 0; const auto& finding : explanation["findings"].items()) {
    const auto& gain = finding["gain_text"].text();
    text += text_of("{}. **{}{}.** {} {}\n", ++number, markdown_text(finding["title"].text()),
                    gain.empty() ? "" : ": " + markdown_text(gain), markdown_text(finding["text"].text()),
                    markdown_text(finding["fix"].text()));
  }
  return text_of("{}\n{}\n", text, markdown_text(join(explanation["limits"].texts(), " ")));
}

std::string metrics_section(const Results& results) {
  std::set<std::string> names;
  for (const auto& cell : results.cells) {
    for (const auto& metric : cell.metrics_summary) names.insert(metric.name);
  }
  std::erase_if(names, [&](const std::string& name) { return results.is_detail(name); });
  if (names.empty()) return "";
  Strings headings{"Cell"};
  headings.insert(headings.end(), names.begin(), names.end());
  Table table(headings);
  for (const auto& cell : results.cells) {
    Strings row{row_name(results, cell)};
    for (const auto& name : names) {
      const auto* summary = find_named(cell.metrics_summary, name);
      row.push_back(summary != nullptr ? with_thousands(summary->mean, 3) : no_figure);
    }
    table.add(std::move(row));
  }
  return "\n## Workload metrics (mean across trials)\n\n" + table.to_markdown();
}

}  // namespace

std::string top_kernels_section(const CellResult& cell, std::size_t top) {
  const auto& kernels = cell.kernels;
  const KernelLabels labels(names_in(kernels, top), 90);
  Table table({"Kernel", "Calls", "Total", "Mean", "Share"});
  for (const auto& kernel : first_of(kernels, top))
    table.add({labels.of(kernel.name), count_text(kernel.calls), duration_text(kernel.total_ns),
               duration_text(kernel.mean_ns), share_text(kernel.share)});
  if (table.empty()) return "";
  return text_of("\n### {}\n\n{}{}", markdown_text(cell.name), table.to_markdown(),
                 kernels.size() > top ? text_of("\nAnd {}.\n", count_of(kernels.size() - top, "more kernel")) : "");
}

std::string perf_page(const Results& results, const std::string& kernel_sections, std::size_t top) {
  std::string page = "# Performance Report - _subprocess\n\n";
  if (results.kind == RunKind::sweep) {
    page += label_line("Ticket", results.ticket.value_or("(none)")) + "**Workload**: _subprocess  \n";
    page += label_line("Run timestamp", results.run_timestamp) + label_line("Baseline cell", results.baseline_cell) +
            cautions_block(results) + timing_section(results);
  } else {
    const auto warnings = warnings_block(results.warnings);
    page = "# Performance Report\n" + (warnings.empty() ? "" : text_of("\n{}\n", trim(warnings)));
  }
  page += findings_section(results.explanation) + metrics_section(results);

  std::string profiles;
  std::string notes;
  for (const auto& cell : results.cells) {
    profiles += profile_section(cell, top);
    for (const auto& note : cell.notes)
      notes += text_of("- {}, in {}: {}\n", markdown_text(cell.name), count_of(note.trials, "trial"),
                       markdown_text(note.text));
  }
  if (!kernel_sections.empty()) page += "\n## Top kernels (per trial)\n" + kernel_sections;
  page += ranks_section(results);
  if (!profiles.empty()) page += "\n## Counters and operators\n" + profiles;
  return page + "\n## Notes\n\n" + notes +
         "- Step timing covers every trial that started, failed or not. With source `wall_clock_total` a step is a "
         "whole trial.\n"
         "- Metrics and kernels come from passing trials only.\n";
}

}  // namespace aorta::markdown
