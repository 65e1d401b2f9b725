#include "core/report/terminal.hpp"

#include <map>

#include <cmath>
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/kernel_labels.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

std::string unclean_cell_lines(const Value& cell) {
  const auto& name = cell["name"].text();
  if (cell["error"].is_text()) return text_of("  [error] {}: {} -> {}/\n", name, printable(cell["error"].text()), name);
  Strings counts;
  if (cell["failed_count"].integer() > 0) counts.push_back(text_of("{} failed", cell["failed_count"].integer()));
  if (cell["error_count"].integer() > 0) counts.push_back(text_of("{} errored", cell["error_count"].integer()));
  if (counts.empty()) return "";
  auto lines =
      text_of("  [{}] {}: {} of {} trial(s){} -> {}/\n", cell["failed_count"].integer() > 0 ? "fail" : "error", name,
              join(counts, ", "), cell["trials"].integer(), cell["resumed"].boolean() ? " [resumed]" : "", name);
  for (const auto& evidence : cell["evidence"].items()) {
    lines += text_of("      {} in trial {}: {}\n", printable(evidence["id"].text()), evidence["trial"].integer(),
                     abbreviate(printable(evidence["text"].text()), 200));
  }
  return lines;
}

std::string typical_text(const Value& cell, const std::string& metric) {
  const auto& value = cell["typical"][metric]["value"];
  return value.is_number() ? significant(value.number()) : no_figure;
}

// All but those of counters and operators, of which only the most changed. Also the number left out.
std::pair<std::vector<const Value*>, std::size_t> metrics_worth_showing(const Value& results) {
  constexpr std::size_t most_details = 15;
  const auto detail_names = detail_metrics(results);
  std::vector<const Value*> shown;
  std::vector<const Value*> details;
  for (const auto& each : results["comparisons"].items()) {
    if (each["kind"].text() == "metric")
      (contains(detail_names, each["name"].text()) ? details : shown).push_back(&each);
  }
  std::ranges::stable_sort(details, std::greater(), [](const Value* each) {
    const double before = (*each)["baseline_value"].number();
    const double after = (*each)["candidate_value"].number();
    return std::pair((*each)["significant"].boolean(),
                     before == after ? 0 : std::abs(after - before) / (std::abs(before) + std::abs(after)));
  });
  const auto unchanged = std::ranges::find_if(
      details, [](const Value* each) { return (*each)["baseline_value"] == (*each)["candidate_value"]; });
  const auto count = std::min(static_cast<std::size_t>(unchanged - details.begin()), most_details);
  std::copy_n(details.begin(), count, std::back_inserter(shown));
  return {shown, details.size() - count};
}

std::string kernel_change_table(const Value& attribution) {
  Table table({">Change", ">Share", ">From calls", ">From time per call", ">Calls", "Kernel"});
  const auto& kernels = attribution["kernels"].items();
  const KernelLabels labels(attribution["kernels"], 10, 70);
  for (std::size_t rank = 0; rank < std::min<std::size_t>(kernels.size(), 10); ++rank) {
    const auto& kernel = kernels[rank];
    const auto& kind = kernel["change"].text();
    table.add({signed_duration_text(kernel["delta_ns"]), share_text(kernel["share"]),
               signed_duration_text(kernel["from_calls_ns"]), signed_duration_text(kernel["from_time_per_call_ns"]),
               text_of("{} -> {}", count_text(kernel["baseline_calls"]), count_text(kernel["candidate_calls"])),
               labels.of(kernel["name"]) + (kind == "appeared" || kind == "vanished" ? " (" + kind + ")" : "")});
    if (kind == "replaced") table.add({"", "", "", "", "", "  replaces " + labels.of(kernel["replaces"])});
  }
  if (table.empty()) return "";
  return text_of("\nChange in GPU time of {}, by kernel ({} in all):\n{}", printable(attribution["candidate"].text()),
                 signed_duration_text(attribution["delta_ns"]), table.to_text());
}

}  // namespace

std::string sweep_summary_text(const Value& results) {
  std::size_t clean = 0;
  std::size_t failing = 0;
  std::size_t erring = 0;
  std::size_t resumed = 0;
  std::string details;
  for (const auto& cell : results["cells"].items()) {
    const auto lines = unclean_cell_lines(cell);
    clean += lines.empty() && cell["trials"].integer() > 0 ? 1 : 0;
    failing += cell["failed_count"].integer() > 0 ? 1 : 0;
    erring += cell["error_count"].integer() > 0 || cell["error"].is_text() ? 1 : 0;
    resumed += cell["resumed"].boolean() ? 1 : 0;
    details += lines;
  }
  return text_of("Sweep summary: {} cell(s) -- {} clean, {} with failing trials, {} with errors.{}\n{}",
                 results["cells"].items().size(), clean, failing, erring,
                 resumed > 0 ? text_of(" {} resumed from a prior run (no trials re-executed).", resumed) : "", details);
}

std::string closing_table_text(const Value& results) {
  const auto& headline = results["headline_metric"].text();
  Strings shown;
  for (const auto& metric : results["metrics"].items()) {
    const auto& role = metric["role"].text();
    if (!contains(Strings{"counter", "operator", "other"}, role) && metric["name"].text() != headline &&
        shown.size() < 3)
      shown.push_back(metric["name"].text());
  }
  shown.push_back(headline);
  std::map<std::string, const Value*> headline_comparisons;
  for (const auto& each : results["comparisons"].items()) {
    if (each["kind"].text() == "metric" && each["name"].text() == headline)
      headline_comparisons[each["candidate"].text()] = &each;
  }

  Strings headings{"Cell", ">Passed"};
  for (const auto& metric : shown) headings.push_back(">" + metric);
  if (results["cells"].items().size() > 1) headings.insert(headings.end(), {"Change (95% interval)", "Verdict"});
  Table table(headings);
  for (const auto& cell : results["cells"].items()) {
    Strings row{abbreviate(cell["name"].text(), 50),
                text_of("{}/{}", cell["passed_count"].integer(), cell["trials"].integer())};
    for (const auto& metric : shown) row.push_back(typical_text(cell, metric));
    const auto* compared = headline_comparisons[cell["name"].text()];
    row.push_back(compared != nullptr ? change_text(*compared)
                                      : (cell["baseline"].is_null() ? "(baseline)" : no_figure));
    if (compared != nullptr) row.push_back((*compared)["verdict"].text());
    table.add(std::move(row));
  }
  return table.to_text();
}

std::string verdicts_text(const Value& results) {
  constexpr std::size_t most_shown = 20;
  auto text = results["overview"].is_text() ? printable(results["overview"].text()) + "\n" : "";
  const auto conclusions = decisive_first(results["conclusions"]);
  for (std::size_t at = 0; at < std::min(conclusions.size(), most_shown); ++at)
    text += printable((*conclusions[at])["text"].text()) + "\n";
  if (conclusions.size() > most_shown)
    text += text_of("The reports have the other {} cells.\n", conclusions.size() - most_shown);
  std::size_t passed = 0;
  for (const auto& gate : results["gates"].items()) {
    if (gate["status"].text() == "passed" && ++passed > most_shown) continue;
    text += printable(text_of("Gate '{}' {} for {}: {}", gate["gate"].text(), gate["status"].text(),
                              gate["cell"].text(), gate["message"].text())) +
            "\n";
  }
  if (passed > most_shown) text += count_of(passed - most_shown, "more gate") + " passed.\n";
  return text;
}

std::string comparison_text(const Value& results) {
  Table metrics({"Candidate", "Metric", ">Baseline", ">Candidate", "Change (95% interval)", "Verdict"});
  const auto [shown, left_out] = metrics_worth_showing(results);
  for (const auto* entry : shown) {
    const auto& each = *entry;
    metrics.add({abbreviate(each["candidate"].text(), 40), each["name"].text(),
                 significant(each["baseline_value"].number()), significant(each["candidate_value"].number()),
                 change_text(each), each["verdict"].text()});
  }
  auto text = verdicts_text(results) + (metrics.empty() ? "" : "\n" + metrics.to_text());
  if (left_out > 0) text += text_of("... and {} more of counters or operators (--format json has all)\n", left_out);
  for (const auto& attribution : results["attributions"].items()) text += kernel_change_table(attribution);
  Table differences({"Differs", "Baseline", "Candidate"});
  for (const auto& each : results["environment_differences"].items()) {
    differences.add(
        {each["name"].text(), abbreviate(each["baseline"].text(), 60), abbreviate(each["candidate"].text(), 60)});
  }
  return text + (differences.empty() ? "\nNo difference was recorded between the two environments.\n"
                                     : "\n" + differences.to_text());
}

}  // namespace aorta
