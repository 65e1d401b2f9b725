#include "core/report/verdict_entries.hpp"

#include "core/report/explanation.hpp"
#include "core/report/words/causes.hpp"
#include "core/report/words/cautions.hpp"
#include "core/report/words/conclusions.hpp"
#include "core/report/words/gates.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

void add_cautions(const Run& run, const Judgement& judgement, Results& results) {
  for (const auto& caution : judgement.cautions) {
    CautionEntry entry{caution.kind(), describe_caution(caution, run), caution.cell, to_value(caution.fact)};
    if (caution.side) entry.facts.set("side", caution.side);
    if (caution.scope == Caution::Scope::run) results.warnings.push_back(entry.text);
    (caution.weakens_a_verdict ? results.cautions : results.notices).push_back(std::move(entry));
  }
  for (const auto& warning : run.warnings) {
    results.warnings.push_back(warning);
    results.notices.push_back(
        {CautionKind::note, warning, {}, to_value(cautions::Recorded{CautionKind::note, warning})});
  }
}

ConclusionEntry conclusion_entry(const Run& run, const std::string& cell, const Conclusion& conclusion,
                                 const std::vector<CautionEntry>& cautions) {
  ConclusionEntry entry{.cell = cell,
                        .verdict = conclusion.verdict,
                        .fails_more = conclusion.failures.is_higher(),
                        .withheld = conclusion.withheld.has_value(),
                        .text = describe_conclusion(cell, conclusion, run.recipe.judging.threshold),
                        .facts = to_value(conclusion)};
  if (const auto& objective = conclusion.objective) {
    entry.metric = objective->metric.name;
    entry.ratio = objective->estimate.ratio;
  }
  if (const auto& explanation = conclusion.explanation) {
    entry.causes = cause_entries(*explanation);
    entry.time = explanation->time;
  }
  if (conclusion.unprofiled) entry.unprofiled_ratio = conclusion.unprofiled->ratio();
  for (const auto& change : conclusion.finding_changes) {
    if (change.change_ns > 0) entry.findings.push(finding_entry(change.finding));
  }
  for (const auto& caution : cautions) {
    if (!caution.cell || caution.cell == cell || caution.cell == conclusion.baseline)
      entry.cautions.push_back(caution.text);
  }
  return entry;
}

// Whether it has a cause, a failure or a second finding. A cell that could not be run is listed among the errors.
bool says_more_than_a_table(const Conclusion& conclusion) {
  if (conclusion.failures.p || !conclusion.broken_requirements.empty() || conclusion.difference) return true;
  if (const auto& why = conclusion.not_compared) return why->obstacle == Obstacle::no_figure && !why->of_baseline;
  return conclusion.withheld || !conclusion.finding_changes.empty() || conclusion.causes_of != CausesOf::none ||
         conclusion.outcome == ObjectiveOutcome::single_recordings || conclusion.chief_kernel || conclusion.gpu_time ||
         conclusion.hidden_kernel || !conclusion.contrary.empty();
}

// Cells that fail more and withheld verdicts come first, then the largest changes, and last the cells that are unfit
// anyway. The best cell's conclusion is among the first three, since no report shows fewer.
void choose_conclusions(const Run& run, const std::vector<const Conclusion*>& facts, Results& results) {
  constexpr std::size_t few = 4;
  constexpr std::ptrdiff_t always_shown = 3;
  auto& entries = results.conclusions;
  const bool are_few = entries.size() <= few && !run.recipe.steering.search;
  std::vector<std::size_t> order;
  for (std::size_t at = 0; at < entries.size(); ++at) {
    entries[at].is_notable = are_few || says_more_than_a_table(*facts[at]);
    order.push_back(at);
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t at) {
    const auto& each = entries[at];
    return std::tuple(!each.is_notable, !each.fails_more && !each.withheld, !facts[at]->broken_requirements.empty(),
                      decisiveness(each.verdict, each.ratio));
  });
  const auto of_best = std::ranges::find_if(
      order, [&](std::size_t at) { return entries[at].is_notable && entries[at].cell == or_none(results.best).cell; });
  if (of_best != order.end() && of_best - order.begin() >= always_shown)
    std::rotate(order.begin() + always_shown - 1, of_best, of_best + 1);
  for (std::size_t place = 0; place < order.size(); ++place) entries[order[place]].priority = place + 1;
}

// What a user would type to get the cell's settings. With a service, that starts the server.
std::string command_of(const Cell& cell) {
  auto command = typed_command(cell.env, cell.service.empty() ? cell.whole_command() : cell.service);
  const auto put_before = [&](const Strings& hook) {
    if (!hook.empty()) command = text_of("{} && {}", typed_command(cell.env, hook), command);
  };
  if (cell.service.empty()) put_before(cell.prepare);
  put_before(cell.setup);
  return command;
}

}  // namespace

void add_verdict_entries(const Run& run, const Judgement& judgement, Results& results) {
  add_cautions(run, judgement, results);
  std::vector<const Conclusion*> conclusions;
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    const auto& cell = run.cells[index].cell;
    const auto& judged = judgement.cells[index];
    if (const auto& best = judgement.best; best && best->cell == cell.name)
      results.best = {cell.name,        cell.params,    best->tied_with, describe_best(*best, run.cells.size()),
                      command_of(cell), to_value(*best)};
    if (judged.conclusion) {
      results.conclusions.push_back(conclusion_entry(run, cell.name, *judged.conclusion, results.cautions));
      conclusions.push_back(&*judged.conclusion);
    }
    for (const auto& gate : judged.gates)
      results.gates.push_back(
          {name_of_gate(gate.rule), cell.name, gate.status, describe_gate(gate, run), to_value(gate)});
  }
  choose_conclusions(run, conclusions, results);
}

}  // namespace aorta
