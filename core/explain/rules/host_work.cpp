#include "core/explain/rules/rules.hpp"

namespace aorta {
namespace {

constexpr std::ptrdiff_t least_picks_of_a_loop = 200;
// PyTorch's optimizers spend a millisecond or two on listing their tensors, which no user can take out.
constexpr double least_optimizer_work_ns = 5'000'000;

bool collects_garbage(const Scene& scene, const Action& action) {
  const auto& frame = scene.stacks().frame(action.site->frame);
  return frame.kind == AORTA_FRAME_NATIVE && scene.stacks().text(frame.name) == "collect";
}

// These operators only pick out an element or a row. A loop in Python calls them by the thousand.
bool picks_an_element(const Scene& scene, const Action& action) {
  const auto outermost = scene.stacks().op(action.site->op).outermost;
  if (outermost == 0) return false;
  const auto& name = scene.stacks().text(scene.stacks().op(outermost).name);
  return name == "aten::item" || name == "aten::select" || name == "aten::is_nonzero" || name == "aten::unbind";
}

// The profiler calls a compiled function an operator, but the program's own Python runs between its graphs.
bool is_between_compiled_graphs(const Scene& scene, const Action& action) {
  return scene.stacks().text(scene.stacks().op(action.site->op).name).starts_with("Torch-Compiled Region");
}

// In a job for the GPU, a slow operator on the CPU counts too. Without frames, only a long silence tells.
bool is_own_work(Scene& scene, const Action& action, bool has_gpu) {
  const auto activity = scene.activity_of(*action.site);
  if (activity.loads_data || activity.compiles) return false;
  const bool is_in_an_operator = scene.stacks().op(action.site->op).outermost != 0 &&
                                 !picks_an_element(scene, action) && !is_between_compiled_graphs(scene, action);
  if (collects_garbage(scene, action)) return true;
  if (is_in_an_operator && !has_gpu) return false;
  const bool has_a_place =
      scene.stacks().frame(action.site->frame).users != 0 && !is_in_an_operator && !activity.optimizes;
  return has_a_place || action.ns >= (activity.optimizes ? least_optimizer_work_ns : least_host_work_ns);
}

}  // namespace

void for_each_host_run(const Scene& scene, const std::function<void(std::span<const Action>, double ns)>& visit) {
  const std::span actions(scene.actions());
  for (std::size_t first = 0, end = 0; first < actions.size(); first = ++end) {
    double ns = 0;
    for (; end < actions.size() && actions[end].kind == Action::Kind::host; ++end) ns += actions[end].bare_ns();
    if (end > first) visit(actions.subspan(first, end - first), ns);
  }
}

// The host works for long between two launches, at something that no other rule explains.
void propose_for_host_work(Scene& scene) {
  const bool has_gpu = scene.script().slots > 0;
  const auto hold_ups = find_hold_ups(scene, [&](const Action& action) {
    return is_own_work(scene, action, has_gpu) && !collects_garbage(scene, action) &&
           !is_between_compiled_graphs(scene, action);
  });
  const auto take_out = [&](Proposal& proposal, const Action& action) {
    if (proposal.finding.observed.variety != FindingCase::garbage_collection)
      proposal.least_share = has_gpu ? 0.02 : 0.05;
    scene.alter(proposal, action, {0});
    scene.note(proposal, action);
  };
  for_each_host_run(scene, [&](std::span<const Action> run, double run_ns) {
    if (run_ns < least_host_work_ns) return;
    std::map<std::pair<std::uint32_t, bool>, std::vector<const Action*>> by_place;
    for (const auto& action : run) {
      const auto& frame = scene.stacks().frame(action.site->frame);
      if (!is_own_work(scene, action, has_gpu)) continue;
      if (hold_ups.contains(&action)) {
        auto& proposal = scene.proposal(FindingKind::host_work, "held up");
        proposal.finding.observed.variety = FindingCase::held_up;
        take_out(proposal, action);
      } else {
        by_place[{frame.users, collects_garbage(scene, action)}].push_back(&action);
      }
    }
    for (const auto& [place, actions] : by_place) {
      double ns = 0;
      for (const auto* action : actions) ns += action->bare_ns();
      if (ns < least_host_work_ns) continue;
      const auto& frame = scene.stacks().frame(place.first);
      const auto& longest = **std::ranges::max_element(actions, {}, &Action::ns);
      auto& proposal = scene.proposal(
          FindingKind::host_work,
          place.first != 0 ? text_of("{} {} {}", frame.file, frame.line, place.second) : scene.key_of(longest));
      if (place.second) proposal.finding.observed.variety = FindingCase::garbage_collection;
      const auto picks = [&](const Action* action) { return picks_an_element(scene, *action); };
      if (std::ranges::count_if(actions, picks) >= least_picks_of_a_loop)
        proposal.finding.observed.variety = FindingCase::element_by_element;
      for (const auto* action : actions) take_out(proposal, *action);
    }
  });
}

}  // namespace aorta
