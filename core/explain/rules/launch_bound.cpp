#include "core/explain/rules/rules.hpp"

namespace aorta {
namespace {

// For launching the graph.
constexpr float kept_in_a_graph = 0.05F;
constexpr double least_launches = 8;  // in a step

}  // namespace

// Launching takes longer than the kernels do. In a graph, the host's time between the launches is gone too.
void propose_for_launch_bound(Scene& scene) {
  auto& proposal = scene.proposal(FindingKind::launch_bound);
  proposal.is_general = true;
  proposal.least_share = 0.05;
  proposal.doubt = 4;
  for_each_host_run(scene, [&](std::span<const Action> run, double ns) {
    for (const auto& action : run) {
      const bool is_dispatch = scene.stacks().op(action.site->op).outermost != 0 && action.ns < least_host_work_ns &&
                               !scene.activity_of(*action.site).loads_data;
      if (ns < least_host_work_ns || is_dispatch) scene.alter(proposal, action, {kept_in_a_graph});
    }
  });
  for (const auto& action : scene.actions()) {
    if (action.call == nullptr || action.call->works != 1 || action.call->waited_for != no_link) continue;
    const bool is_work = action.kind == Action::Kind::work;
    if (!is_work && action.ns > least_host_work_ns) continue;  // it loads a module
    scene.alter(proposal, action, {.kept = is_work ? 1 : kept_in_a_graph, .is_in_a_graph = true});
    if (is_work && !action.work->is_copy) scene.note(proposal, action);
  }
  if (static_cast<double>(proposal.noted.size()) < least_launches * scene.scripts().steps) proposal.noted.clear();
}

}  // namespace aorta
