#include "core/sweep/steering_state.hpp"

#include <map>

#include "core/sweep/policies.hpp"
#include "core/sweep/resume.hpp"

namespace aorta {
namespace {

bool asks_the_same(const SweepPlan& plan, const Manifest& earlier, const Manifest& now) {
  const auto is_same = [&](const char* key) { return earlier.recipe[key] == now.recipe[key]; };
  if (!std::ranges::all_of(std::array{"objective", "compare", "gates", "require", "race", "confound", "search"},
                           is_same))
    return false;
  if (plan.recipe.steering.bisect) return is_same("bisect");
  if (plan.recipe.steering.switches) return is_same("try") && is_same("budget");
  if (const auto& search = plan.recipe.steering.search)
    return is_same("budget") || std::ssize(now.cells) >= search->evaluations;
  return is_same("trials") && std::ranges::equal(earlier.cells, now.cells, {}, &Cell::name, &Cell::name);
}

}  // namespace

void add_chosen_cells(SweepPlan& plan, const Manifest& earlier) {
  const char* kind = plan.recipe.steering.bisect ? "bisect" : (plan.recipe.steering.switches ? "try" : "search");
  if (earlier.recipe[kind].is_null()) return;
  const auto first = first_of(earlier.cells, plan.cells.size());
  if (!std::ranges::equal(first, plan.cells, {}, &Cell::name, &Cell::name))
    throw RunChanged{text_of("its {} started from {}", kind,
                             first.front().name + (first.size() > 1 ? " and " + first.back().name : ""))};
  const auto strategy = strategy_of(plan);
  for (const auto& stored : std::span(earlier.cells).subspan(first.size())) {
    auto cell = strategy->remake(stored);
    if (!cell) throw RunChanged{text_of("its {} tried {}, which it could not choose now", kind, stored.name)};
    plan.cells.push_back(std::move(*cell));
  }
}

void keep_steering_state(const SweepPlan& plan, const Manifest& earlier, Manifest& manifest) {
  const auto& recipe = plan.recipe;
  auto& steering = manifest.steering;
  // Whoever adds trials has seen what the earlier ones said. A single trial said nothing.
  const auto trials_before =
      earlier.cells.empty() ? 0 : read_recipe(stored_recipe(earlier.recipe)).trials - recipe.profile_trials;
  steering.was_watched =
      earlier.steering.was_watched || recipe.steering.until_settled ||
      (trials_before > 1 && recipe.trials - recipe.profile_trials > trials_before && !recipe.stop_after);
  if (!recipe.steering.is_on() || earlier.cells.empty()) return;

  const bool is_same = asks_the_same(plan, earlier, manifest);
  steering.setups_clash = earlier.steering.setups_clash;
  steering.seconds_spent = earlier.steering.seconds_spent;
  steering.seconds_setting_up = earlier.steering.seconds_setting_up;
  steering.finals_from = is_same ? earlier.steering.finals_from : std::nullopt;
  steering.bisection = is_same ? earlier.steering.bisection : std::nullopt;
  steering.is_over = earlier.steering.is_over && is_same && earlier.recipe["budget"] == manifest.recipe["budget"] &&
                     earlier.recipe["max_trials"] == manifest.recipe["max_trials"];
  std::map<std::string_view, const ListedCell*> by_name;
  for (const auto& cell : earlier.cells) by_name[cell.name] = &cell;
  for (auto& cell : manifest.cells) {
    const auto* before = by_name[cell.name];
    if (before == nullptr) continue;
    cell.rounds = before->rounds;
    cell.stopped = is_same ? before->stopped : std::nullopt;
    cell.is_finalist = is_same && before->is_finalist;
  }
}

void reopen_stopped_cells(Manifest& manifest) {
  manifest.steering.is_over = false;
  for (auto& cell : manifest.cells) {
    if (!manifest.steering.finals_from || cell.is_finalist) cell.stopped.reset();
  }
}

}  // namespace aorta
