#include <set>

#include "core/cli/past_runs.hpp"
#include "core/cli/shared_flags.hpp"
#include "core/report/history_view.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

void keep_labelled(const Arguments& arguments, std::vector<PastRun>& runs) {
  for (const auto& label : labels_of_flags(arguments)) {
    std::erase_if(runs, [&](const PastRun& run) { return !contains(run.digest.labels, label); });
    if (runs.empty()) fail("no run is left with the label {}={}", label.name, label.value);
  }
}

// Tickets that each come back, with a cell of one name, are several jobs. As one series they would hide each other's
// changes.
void keep_one_job(const Arguments& arguments, std::vector<PastRun>& runs) {
  if (const auto ticket = arguments.value("ticket")) {
    std::erase_if(runs, [&](const PastRun& run) { return run.digest.ticket != *ticket; });
    if (runs.empty()) fail("no run is left with the ticket {}", *ticket);
  }
  NamedList<Strings> tickets_by_cell;  // in order of time, without repeats in a row
  for (const auto& run : runs) {
    for (const auto& cell : run.digest.cells) {
      auto& tickets = entry_named(tickets_by_cell, cell.name);
      if (tickets.empty() || tickets.back() != run.digest.ticket) tickets.push_back(run.digest.ticket);
    }
  }
  for (const auto& [cell, tickets] : tickets_by_cell) {
    const std::set distinct(tickets.begin(), tickets.end());
    if (tickets.size() < 2 * distinct.size()) continue;
    throw UsageError(
        text_of("these runs are of several jobs, which all have a cell '{}': {}. Choose one with --ticket.", cell,
                list_words({distinct.begin(), distinct.end()}, 6)));
  }
}

// A run that loses its objective falls back on another, and that must not pass for a choice until it has lasted.
std::optional<std::string> lost_objective(const std::vector<PastRun>& runs) {
  constexpr std::size_t nights_to_last = 3;
  for (const auto& run : std::span(runs).last(std::min(runs.size(), nights_to_last + 1))) {
    const auto lacks_it = [&](const CellDigest& cell) {
      return cell.passed > 0 && find_named(cell.typical, or_none(run.digest.objective)) == nullptr;
    };
    if (run.digest.objective && std::ranges::any_of(runs.back().digest.cells, lacks_it)) return run.digest.objective;
  }
  return std::nullopt;
}

// That of the newest run that has one, unless another is asked for.
MetricInfo objective_of_history(const std::vector<PastRun>& runs, std::optional<std::string> name) {
  Strings known;
  for (auto at = runs.size(); at-- > 0;) {
    const auto& digest = runs[at].digest;
    const auto has_passed = [](const CellDigest& cell) { return cell.passed > 0; };
    if (!name && std::ranges::any_of(digest.cells, has_passed)) name = digest.objective;
    for (const auto& metric : digest.metrics) {
      if (metric.better == Direction::neither) continue;
      if (metric.name == name) return metric;
      if (!metric.is_detail()) append_unique(known, metric.name);
    }
  }
  if (!name) fail("no trial of these runs has passed, so there is no figure to follow");
  throw UsageError(text_of("no run has a metric '{}' that says which way is better.{} They have: {}.", *name,
                           did_you_mean(*name, known), list_words(known, 12)));
}

int run_history_command(const Arguments& arguments) {
  const auto format = arguments.choice("format", {"table", "json"});
  arguments.choice("report", {"html"});
  Strings warnings;
  auto [runs, unreadable_newest] = find_past_runs(arguments.words, warnings);
  if (runs.empty()) {
    fail("{}. Name run directories, their {} files, or folders that hold either.",
         warnings.empty() ? "there are only bisections here" : list_words(warnings, 3), summary_name);
  }
  keep_labelled(arguments, runs);
  keep_one_job(arguments, runs);
  Node settings;
  settings.kind = Node::Kind::map;
  apply_judging_flags(settings, arguments);
  const auto judging = read_judging(settings);
  const auto objective = objective_of_history(runs, judging.objective ? judging.objective : lost_objective(runs));
  auto history = judge_history(runs, objective, judging.threshold);
  for (auto& change : history.changes) {
    try {
      explain_lasting_change(runs, open_past_run(runs[change.before]), open_past_run(runs[change.at]), change);
    } catch (const Error& error) {
      warnings.push_back(text_of("the change at {} is not explained: {}", runs[change.at].name, error.what()));
    }
  }
  for (const auto& warning : warnings) show_warning(warning);
  if (arguments.has("report")) {
    PluginContext context(arguments);
    if (!write_requested_reports(arguments, context, Run(), history_results(history, warnings))) return exit_error;
  }
  print(format == "json" ? to_json(history_document(history, warnings)) + "\n" : history_text(history));
  if (judging.fail_on_regression && unreadable_newest)
    fail("{} may be the newest run, and cannot be read. Repair or remove it.", *unreadable_newest);
  return judging.fail_on_regression && history.has_regression() ? exit_gate_tripped : exit_ok;
}

}  // namespace

Command history_command() {
  return {"history",
          "DIR...",
          1,
          SIZE_MAX,
          "Follow many runs over time, and date each lasting change",
          {{{"label", "NAME=VALUE", "Take only the runs that have this label", true},
            {"ticket", "NAME", "Take only the runs that have this ticket"},
            {"objective", "METRIC", "The figure to follow; default that of the newest run"},
            {"threshold", "PERCENT", "A change within this is not reported; default 2%"},
            {"fail-on-regression", nullptr, "Exit 4 if the newest run is worse than those before it"},
            {"format", "table|json", "How to print it; default table"},
            {"report", "html", "Also write history.html"},
            {"output", "DIR", "Where --report writes; default aorta_report"}}},
          {"aorta history nights/", "aorta history nights/ --label branch=main --fail-on-regression --report html"},
          run_history_command};
}

}  // namespace aorta
