#include "core/sweep/bisect/variables.hpp"

#include "core/recipe/cells.hpp"

namespace aorta {
namespace {

// The `count` parts of a set, and then what is left without each.
std::vector<Strings> parts_and_complements(const Strings& set, std::size_t count) {
  std::vector<Strings> sets(count > 2 ? 2 * count : count);
  for (std::size_t at = 0; at < set.size(); ++at) {
    const auto part = at * count / set.size();
    sets[part].push_back(set[at]);
    for (auto other = count; other < sets.size(); ++other) {
      if (other - count != part) sets[other].push_back(set[at]);
    }
  }
  return sets;
}

}  // namespace

SuspectVariables::SuspectVariables(Cell model, const Variables& good, const Variables& bad) : model_(std::move(model)) {
  for (const auto* side : {&good, &bad}) {
    for (const auto& [name, value] : *side) {
      const auto before = value_named(good, name);
      const auto after = value_named(bad, name);
      if (before != after || effective_value(model_.env, name) != before) set_variable(model_.env, {name, before});
      if (before != after) set_variable(changes_, {name, after});
    }
  }
  std::ranges::sort(changes_, {}, &Variable::name);
  for (const auto& change : changes_) names_.push_back(change.name);
}

Cell SuspectVariables::cell_of(const Strings& changed) const {
  auto cell = model_;
  cell.name = changed.empty() ? "good" : (changed == names_ ? "bad" : folder_name("with-" + join(changed, "-")));
  for (const auto& name : changed) set_variable(cell.env, {name, value_named(changes_, name)});
  cell.settings = {{"changed", join(changed, " ")}};
  return cell;
}

std::optional<Cell> SuspectVariables::remake(const Cell& stored) const {
  const auto changed = split(value_named(stored.settings, "changed"), " ");
  return std::ranges::includes(names_, changed) ? std::optional(cell_of(changed)) : std::nullopt;
}

Narrowing SuspectVariables::narrowed_to(const Strings& culprits) const {
  Narrowing narrowed{.good = cell_of({}), .bad = cell_of(culprits), .left = culprits};
  for (const auto& name : culprits) narrowed.found.push_back({name, value_named(changes_, name)});
  narrowed.suspects_at_first = names_.size();
  narrowed.is_found = true;
  return narrowed;
}

// Zeller and Hildebrandt's ddmin (IEEE Trans. Softw. Eng. 28, 2002), from the start, as far as the steps answer it.
Narrowing SuspectVariables::follow(const std::vector<BisectionStep>& steps) const {
  auto set = names_;
  for (std::size_t count = 2; set.size() > 1;) {
    const auto trials = parts_and_complements(set, count);
    std::size_t at = 0;
    for (; at < trials.size(); ++at) {
      auto cell = cell_of(trials[at]);
      const auto step = std::ranges::find(steps, cell.name, &BisectionStep::cell);
      if (step == steps.end()) return {std::move(cell), cell_of({}), cell_of(names_), set};
      if (step->outcome == Likeness::bad) break;
    }
    if (at == trials.size() && count == set.size()) break;
    if (at < trials.size()) set = trials[at];
    count = std::min(at < count ? 2 : (at < trials.size() ? count - 1 : 2 * count), set.size());
  }
  return narrowed_to(set);
}

}  // namespace aorta
