#include <utility>

#include "core/explain/rules/rules.hpp"

namespace aorta {
namespace {

constexpr double least_hold_up_ns = 2'000'000;
// A hold-up is this many times as long as any other stay in its place.
constexpr double least_times_the_usual = 4;
constexpr std::size_t least_steps_held_up = 3;

// How long the host stayed in one place of a library, each time that it was there.
struct Stays {
  const Action* longest = nullptr;
  double second_longest_ns = 0;

  void add(const Action& action) {
    if (longest != nullptr) second_longest_ns = std::max(second_longest_ns, std::min(action.ns, longest->ns));
    if (longest == nullptr || action.ns > longest->ns) longest = &action;
  }
  bool has_one_that_stands_out() const {
    return second_longest_ns > 0 &&
           longest->ns >= std::max(least_hold_up_ns, least_times_the_usual * second_longest_ns);
  }
};

}  // namespace

std::set<const Action*> find_hold_ups(const Scene& scene, const std::function<bool(const Action&)>& is_unexplained) {
  const auto is_long = [](const Action& each) {
    return each.kind == Action::Kind::host && each.ns >= least_hold_up_ns;
  };
  if (std::cmp_less(std::ranges::count_if(scene.actions(), is_long), least_steps_held_up)) return {};
  std::map<std::pair<std::uint32_t, aorta_name>, Stays> places;
  for (const auto& action : scene.actions()) {
    const auto& site = *action.site;
    // The program's own lines are left out: a rare pause on one of those is most likely that line's work.
    const bool is_in_a_library =
        scene.stacks().op(site.op).outermost != 0 || site.frame != scene.stacks().frame(site.frame).users;
    if (action.kind == Action::Kind::host && is_in_a_library)
      places[{scene.stacks().frame_of(site), scene.stacks().op(site.op).name}].add(action);
  }
  std::set<const Action*> found;
  double total_ns = 0;
  for (const auto& [place, stays] : places) {
    if (!stays.has_one_that_stands_out() || !is_unexplained(*stays.longest)) continue;
    found.insert(stays.longest);
    total_ns += stays.longest->ns;
  }
  // One that dwarfs the others, as a checkpoint would, has a cause of its own.
  std::erase_if(found, [&](const Action* action) { return action->ns > total_ns / 2; });
  // One cold step has many such places too, so they must be in several steps. Steps have about equally many actions.
  const auto actions_in_a_step = std::max(1.0, static_cast<double>(scene.actions().size()) / scene.scripts().steps);
  std::set<std::ptrdiff_t> steps;
  for (const auto* action : found) steps.insert((action - scene.actions().data()) / std::lround(actions_in_a_step));
  return steps.size() >= least_steps_held_up ? found : std::set<const Action*>();
}

}  // namespace aorta
