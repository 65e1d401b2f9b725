#include "core/report/terminal.hpp"

#include <cmath>

#include "core/report/answer.hpp"
#include "schemas/gpu/kernel_labels.hpp"
#include "support/console.hpp"
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/json.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

std::string unclean_cell_lines(const CellResult& cell) {
  if (cell.error) return quotation(text_of("  [error] {0}: {1} -> {0}/", cell.name, *cell.error));
  Strings counts;
  if (cell.failed_count > 0) counts.push_back(text_of("{} failed", cell.failed_count));
  if (cell.error_count > 0) counts.push_back(text_of("{} errored", cell.error_count));
  if (counts.empty()) return "";
  auto lines = text_of("  [{}] {}: {} of {} trial(s){} -> {}/\n", cell.failed_count > 0 ? "fail" : "error", cell.name,
                       join(counts, ", "), cell.trials, cell.resumed ? " [resumed]" : "", cell.name);
  for (const auto& evidence : cell.evidence)
    lines += quotation(
        text_of("      {} in trial {}: {}", evidence.id, evidence.trial, abbreviate(printable(evidence.text), 320)));
  return lines;
}

// All but those of counters and operators, of which only the most changed. Also the number left out.
std::pair<std::vector<const ComparisonRow*>, std::size_t> metrics_worth_showing(const Results& results) {
  constexpr std::size_t most_details = 15;
  std::vector<const ComparisonRow*> shown;
  std::vector<const ComparisonRow*> details;
  for (const auto& each : results.comparisons) {
    // With one trial a side they would only repeat the table of operators.
    if (each.name.starts_with("operator:") && !each.low) continue;
    (results.is_detail(each.name) ? details : shown).push_back(&each);
  }
  std::ranges::stable_sort(details, std::greater(), [](const ComparisonRow* each) {
    const double before = each->baseline_value;
    const double after = each->candidate_value;
    return std::pair(each->significant,
                     before == after ? 0 : std::abs(after - before) / (std::abs(before) + std::abs(after)));
  });
  const auto unchanged = std::ranges::find_if(
      details, [](const ComparisonRow* each) { return each->baseline_value == each->candidate_value; });
  const auto count = std::min(static_cast<std::size_t>(unchanged - details.begin()), most_details);
  std::copy_n(details.begin(), count, std::back_inserter(shown));
  return {shown, details.size() - count};
}

std::string kernel_change_table(const Attribution& attribution) {
  constexpr std::size_t most_rows = 10;
  Table table({">Change", ">Share", ">From calls", ">From time per call", ">Calls", "Kernel"});
  const KernelLabels labels(names_in(attribution.kernels, most_rows), 70);
  // Where the changes mostly cancel, a share of what is left means nothing.
  const bool has_shares = std::ranges::none_of(attribution.kernels, [&](const auto& kernel) {
    return std::abs(kernel.delta_ns) > 3 * std::abs(attribution.delta_ns);
  });
  for (const auto& kernel : first_of(attribution.kernels, most_rows)) {
    const bool is_one_sided = kernel.change == ChangeKind::appeared || kernel.change == ChangeKind::vanished;
    table.add({signed_duration_text(kernel.delta_ns), has_shares ? share_text(kernel.share) : no_figure,
               signed_duration_text(kernel.from_calls_ns), signed_duration_text(kernel.from_time_per_call_ns),
               text_of("{} -> {}", count_text(kernel.baseline_calls), count_text(kernel.candidate_calls)),
               labels.of(kernel.name) + (is_one_sided ? text_of(" ({})", name_of(kernel.change)) : "")});
    if (kernel.replaces) table.add({"", "", "", "", "", "  replaces " + labels.of(*kernel.replaces)});
  }
  if (table.empty()) return "";
  return text_of("\nChange in GPU time of {}, by kernel ({} in all):\n{}", printable(attribution.candidate),
                 signed_duration_text(attribution.delta_ns), table.to_text());
}

// The two sides' time in each part of a step, or of the whole recording.
std::string parts_table(const Results& results, const ConclusionEntry& conclusion) {
  const auto named = [&](const std::string& name) { return std::ranges::find(results.cells, name, &CellResult::name); };
  const auto& cell = *named(conclusion.cell);
  const auto& base = *named(cell.baseline.value_or(cell.name));
  if (!conclusion.time || !cell.timeline || !base.timeline) return "";
  const auto parts_of = [&](const Timeline& timeline) {
    return (conclusion.time->is_of_a_step ? or_none(timeline.steps) : timeline.whole).parts;
  };
  const auto before = parts_of(*base.timeline);
  const auto after = parts_of(*cell.timeline);
  Table table({"Part", ">Baseline", ">Candidate", ">Change"});
  const auto add = [&](const char* part, double one, double other) {
    if (one + other > 0) table.add({part, duration_text(one), duration_text(other), signed_duration_text(other - one)});
  };
  for (const auto cause : all_causes) add(name_of(cause), before[cause], after[cause]);
  add("all", before.total(), after.total());
  return text_of("\n{} of {}:\n{}", conclusion.time->is_of_a_step ? "One steady step" : "The whole recording",
                 printable(cell.name), table.to_text());
}

// The operators that launch kernels themselves, so that the rows add up; they match where kernels' names do not.
std::string operator_table(const Results& results, const CellResult& cell, std::size_t most_rows) {
  const auto base = std::ranges::find(results.cells, cell.baseline, &CellResult::name);
  if (base == results.cells.end()) return "";
  struct Side {
    double calls = 0;
    double total_ns = 0;
  };
  NamedList<std::array<Side, 2>> rows;
  std::unordered_map<std::string_view, std::size_t> row_of;
  for (const std::size_t side : {0, 1}) {
    const auto& operators = or_none(or_none((side == 0 ? *base : cell).profile).operators);
    if (operators.empty()) return "";
    for (const auto& each : operators) {
      for (const auto& kernel : each.kernels) {
        const auto [row, is_new] = row_of.try_emplace(each.name, rows.size());
        if (is_new) rows.push_back({each.name, {}});
        auto& sum = rows[row->second].value.at(side);
        sum = {sum.calls + static_cast<double>(kernel.calls.value_or(0)),
               sum.total_ns + static_cast<double>(kernel.total_ns.value_or(0))};
      }
    }
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [](const auto& row) { return std::abs(row.value[1].total_ns - row.value[0].total_ns); });
  Table table({">Baseline", ">Candidate", ">Change", ">Launches", "Operator"});
  for (const auto& [name, sides] : first_of(rows, most_rows)) {
    table.add({duration_text(sides[0].total_ns), duration_text(sides[1].total_ns),
               signed_duration_text(sides[1].total_ns - sides[0].total_ns),
               text_of("{} -> {}", count_text(sides[0].calls), count_text(sides[1].calls)), abbreviate(name, 70)});
  }
  return text_of(
      "\nGPU time of {} in one trial, by the operator that launched it:\n{}{}", printable(cell.name), table.to_text(),
      rows.size() > most_rows ? text_of("... and {} more (--by operator shows all)\n", rows.size() - most_rows) : "");
}

}  // namespace

void show_warnings(const Results& results) {
  for (const auto& warning : stdout_is_terminal() || outputs_are_joined() ? results.notice_texts() : results.warnings)
    show_warning(warning);
}

void print_as_json(const Results& results) {
  JsonWriter writer(JsonStyle::indented, print);
  write_value(writer, results);
  print(writer.finish() + "\n");
}

std::string sweep_summary_text(const Results& results) {
  std::size_t clean = 0;
  std::size_t failing = 0;
  std::size_t erring = 0;
  std::size_t resumed = 0;
  std::string details;
  for (const auto& cell : results.cells) {
    if (cell.is_screened_out) continue;
    const auto lines = unclean_cell_lines(cell);
    clean += lines.empty() && cell.trials > 0 ? 1 : 0;
    failing += cell.failed_count > 0 ? 1 : 0;
    erring += cell.error_count > 0 || cell.error ? 1 : 0;
    resumed += cell.resumed ? 1 : 0;
    details += lines;
  }
  return quotation(
             text_of("Sweep summary: {} cell(s) -- {} clean, {} with failing trials, {} with errors.{}",
                     std::ranges::count(results.cells, false, &CellResult::is_screened_out), clean, failing, erring,
                     resumed > 0 ? text_of(" {} resumed from a prior run (no trials re-executed).", resumed) : "")) +
         details;
}

std::string comparison_text(const Results& results, bool by_operator) {
  const bool has_several = results.conclusions.size() > 1;
  // With one trial a side there are no intervals, and a column of "inconclusive" would say nothing.
  const bool has_verdicts = std::ranges::any_of(results.cells, [](const CellResult& cell) { return cell.trials > 1; });
  Table metrics(has_verdicts ? Strings{"Metric", ">Baseline", ">Candidate", "Change (95% interval)", "Verdict"}
                             : Strings{"Metric", ">Baseline", ">Candidate", ">Change"});
  auto rows = metrics_worth_showing(results);
  if (has_several) std::ranges::stable_sort(rows.first, {}, &ComparisonRow::candidate);
  std::string candidate;
  const auto& [shown, left_out] = rows;
  for (const auto* each : shown) {
    if (has_several && std::exchange(candidate, each->candidate) != each->candidate) metrics.add_heading(candidate);
    metrics.add({each->name, significant(each->baseline_value), significant(each->candidate_value), each->change(),
                 has_verdicts ? each->label_text() : ""});
  }
  auto text = std::string(metrics.empty() ? "" : "\n" + metrics.to_text());
  if (left_out > 0) text += text_of("... and {} more of counters or operators (--format json has all)\n", left_out);
  for (const auto& conclusion : results.conclusions) text += parts_table(results, conclusion);
  std::string operators;
  for (const auto& cell : results.cells) operators += operator_table(results, cell, by_operator ? SIZE_MAX : 8);
  text += operators;
  for (const auto& attribution : results.attributions)
    text += by_operator && !operators.empty() ? "" : kernel_change_table(attribution);

  Table differences({"Differs", "Baseline", "Candidate"});
  for (const auto& each : results.environment_differences)
    differences.add({each.name, abbreviate(each.baseline, 60), abbreviate(each.candidate, 60)});
  text += differences.empty() ? "\nNo difference was recorded between the two environments.\n"
                              : "\n" + differences.to_text();
  constexpr std::size_t most_said = 20;
  return lead_text(results) + verdicts_text(results, most_said, most_said) + text;
}

}  // namespace aorta
