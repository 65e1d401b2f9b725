#include <cmath>

#include "plugins/reporters/markdown/pages.hpp"
#include "schemas/gpu/kernel_labels.hpp"
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/table.hpp"

namespace aorta::markdown {
namespace {

constexpr std::size_t most_rows = 15;

std::string more_line(std::size_t total, const char* noun) {
  return total > most_rows ? text_of("\nAnd {}.\n", count_of(total - most_rows, text_of("more {}", noun))) : "";
}

std::string gates_section(const Results& results) {
  auto gates = results.gates;
  std::ranges::stable_sort(gates, std::greater(), &GateEntry::status);
  std::string text;
  for (const auto& gate : first_of(gates, most_rows))
    text += text_of("- **{}** for {}, {}: {}\n", name_of(gate.status), markdown_text(gate.cell),
                    markdown_text(gate.gate), markdown_text(gate.message));
  return gates.empty() ? "" : "\n### Gates\n\n" + text + more_line(gates.size(), "gate");
}

// For the few cells whose GPU time moved most.
std::string kernels_section(const Results& results) {
  constexpr std::size_t most_kernels = 5;
  std::vector<const Attribution*> attributions;
  for (const auto& each : results.attributions) attributions.push_back(&each);
  std::ranges::stable_sort(attributions, std::greater(),
                           [](const Attribution* each) { return std::abs(each->delta_ns); });
  std::string text;
  for (const auto* attribution : first_of(attributions, 3)) {
    Table table({"Kernel", "Change", "Share", "From calls", "From time per call"});
    const KernelLabels labels(names_in(attribution->kernels, most_kernels), 70);
    for (const auto& kernel : first_of(attribution->kernels, most_kernels)) {
      const auto remark = kernel.replaces ? "replaces " + labels.of(*kernel.replaces) : name_of(kernel.change);
      table.add({labels.of(kernel.name) + (kernel.change == ChangeKind::changed ? "" : " (" + remark + ")"),
                 signed_duration_text(kernel.delta_ns), share_text(kernel.share),
                 signed_duration_text(kernel.from_calls_ns), signed_duration_text(kernel.from_time_per_call_ns)});
    }
    if (table.empty()) continue;
    text += text_of("\n### GPU time of {}: {}\n\n{}", markdown_text(attribution->candidate),
                    signed_duration_text(attribution->delta_ns), table.to_markdown());
  }
  return text;
}

std::string environment_section(const Results& results) {
  Table table({"Differs", "Baseline", "Candidate"});
  const auto& differences = results.environment_differences;
  for (const auto& each : first_of(differences, most_rows))
    table.add({each.name, abbreviate(each.baseline, 80), abbreviate(each.candidate, 80)});
  return table.empty()
             ? ""
             : text_of("\n### Environments\n\n{}{}", table.to_markdown(), more_line(differences.size(), "row"));
}

}  // namespace

std::string label_line(const char* label, const std::string& text) {
  return text_of("**{}**: {}  \n", label, markdown_text(text));
}

std::string warnings_block(const Strings& warnings) {
  std::string text;
  for (const auto& warning : warnings) text += text_of("> - {}\n", markdown_text(warning));
  return text.empty() ? "" : text_of("> [!WARNING]\n{}\n", text);
}

std::string metrics_table(const Results& results) {
  Table table({"Cell", "Metric", "Baseline", "Value", "Change (95% interval)", "Verdict"});
  std::vector rows(results.comparisons.begin(), results.comparisons.end());
  std::ranges::stable_sort(rows, {}, [](const ComparisonRow& each) { return decisiveness(each.verdict, each.ratio); });
  std::erase_if(rows, [&](const ComparisonRow& each) {
    return !is_decided(each.verdict) && each.name != results.headline_metric;
  });
  std::ranges::stable_partition(rows, [&](const ComparisonRow& each) { return !results.is_detail(each.name); });
  // The objective's rows have the cells' labels, and come first unless they have nothing to tell.
  std::ranges::stable_partition(rows, [&](const ComparisonRow& each) {
    return each.name == results.headline_metric && each.label != Label::same && each.label != Label::inconclusive;
  });
  for (const auto& each : first_of(rows, most_rows))
    table.add({each.candidate, each.name, significant(each.baseline_value), significant(each.candidate_value),
               each.change(), each.label_text()});
  return table.empty() ? "" : text_of("\n{}{}", table.to_markdown(), more_line(rows.size(), "row"));
}

std::string conclusions_list(const Results& results) {
  auto text = results.best ? text_of("**{}**\n\n", markdown_text(results.best->text)) : "";
  if (results.best && !results.search.empty()) text += text_of("    {}\n\n", printable(results.best->command));
  for (const auto& line : results.summary_lines) text += markdown_text(line) + "\n\n";
  if (results.overview) text += markdown_text(*results.overview) + "\n\n";
  const auto shown = results.notable_conclusions(most_rows);
  for (const auto* each : shown) {
    const auto label = std::ranges::find(results.cells, each->cell, &CellResult::name)->label;
    text += text_of("- **{}**: {}\n", name_of(label.value_or(Label::not_timed)), markdown_text(each->text));
    for (const auto& caution : results.cautions_under(*each))
      text += text_of("  - Caution: {}\n", markdown_text(caution));
  }
  const auto cautions = results.cautions_beside(shown);
  for (const auto* caution : first_of(cautions, most_rows))
    text += text_of("- **Caution**: {}\n", markdown_text(caution->text));
  const auto notable =
      static_cast<std::size_t>(std::ranges::count(results.conclusions, true, &ConclusionEntry::is_notable));
  return text + more_line(notable, "cell") + more_line(cautions.size(), "caution") +
         (results.warmup_text ? text_of("\n{}\n", *results.warmup_text) : "");
}

std::string verdicts_page(const Results& results) {
  const auto warnings = warnings_block(results.notice_texts());
  return "## Verdicts\n\n" + conclusions_list(results) + metrics_table(results) + gates_section(results) +
         kernels_section(results) + environment_section(results) + (warnings.empty() ? "" : "\n" + warnings);
}

}  // namespace aorta::markdown
