#include "core/sweep/switch_trials.hpp"

#include "core/judge/switch_review.hpp"
#include "core/recipe/cells.hpp"
#include "core/sweep/until_settled.hpp"

namespace aorta {
namespace {

// Three give an interval, and show how far the original's own results vary.
constexpr std::int64_t trials_of_a_switch = 3;

Decision run_cells(const Run& run, std::vector<std::size_t> cells, std::int64_t rounds, std::string standing) {
  const auto from = next_round(run);
  return {.cells = std::move(cells), .rounds = {from, from + rounds}, .standing = std::move(standing)};
}

// Enough is kept back for the fresh trials at the end.
bool can_pay_for_another(const Run& run, std::size_t leader) {
  const auto budget = run.recipe.steering.budget_seconds;
  const auto* cell = &run.screened[leader];
  return !budget ||
         run.manifest.steering.seconds_spent + trials_of_a_switch * seconds_of_a_round(run, {cell}) +
                 static_cast<double>(run.recipe.trials) * seconds_of_a_round(run, {run.screened.data(), cell}) <=
             *budget;
}

}  // namespace

std::optional<Cell> SwitchTrials::cell_with(const Strings& names) const {
  auto cell = original_;
  cell.name = names.empty() ? "original" : folder_name(join(names, "-"));
  cell.mitigations = names;
  for (const auto& name : names) {
    const auto found = std::ranges::find(switches_, name, &Switch::name);
    if (found == switches_.end()) return std::nullopt;
    for (const auto& variable : found->env) set_variable(cell.env, variable);
  }
  return cell;
}

Decision SwitchTrials::decide(const Run& run) const {
  const auto& cells = run.screened;
  if (run.manifest.steering.finals_from) return {};
  if (cells.front().trials.empty()) return run_cells(run, {0}, trials_of_a_switch, "timing the original");
  if (!std::ranges::all_of(cells.front().trials, &StoredTrial::is_sample)) return {.finalists = {0}};
  const auto review = review_switches(run);
  const bool can_pay = can_pay_for_another(run, review.leader);

  const auto& latest = review.tried.empty() ? TriedSwitch() : review.tried.back();
  const bool looks_faster =
      latest.verdict == SwitchVerdict::inconclusive && latest.ratio && *latest.ratio < 1 - run.recipe.judging.threshold;
  if (can_pay && looks_faster && std::ssize(cells.back().trials) == trials_of_a_switch)
    return run_cells(run, {review.leader, cells.size() - 1}, trials_of_a_switch, "making sure of " + latest.name);

  if (const auto* remedy = can_pay ? most_promising_switch(run, review) : nullptr) {
    auto names = cells[review.leader].cell.mitigations;
    names.push_back(remedy->name);
    auto next = run_cells(run, {cells.size()}, trials_of_a_switch, "trying " + remedy->name);
    next.new_cells.push_back(cell_with(names).value());
    return next;
  }
  if (review.leader == 0) return {.finalists = {0}};
  auto finals = run_cells(run, {0, review.leader}, run.recipe.trials, "timing the result against the original, afresh");
  finals.finalists = finals.cells;
  finals.most_trials_left = finals.cells.size() * static_cast<std::size_t>(run.recipe.trials);
  finals.finals_from = finals.rounds.from;
  return finals;
}

}  // namespace aorta
