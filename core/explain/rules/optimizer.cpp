#include <set>

#include "core/explain/rules/rules.hpp"

namespace aorta {
namespace {

// Adam reads and writes seven numbers for each weight, and each of its separate operations nearly three.
constexpr double passes_of_a_fused_step = 2.4;

}  // namespace

// The optimizer makes a pass over memory for each operation of its formula, where a fused one makes one in all.
void propose_for_optimizer(Scene& scene) {
  std::vector<const Action*> works;
  std::vector<const Action*> others;
  std::set<std::string_view> operations;
  for (const auto& action : scene.actions()) {
    if (!scene.activity_of(*action.site).optimizes) continue;
    const auto& name = scene.stacks().text(scene.stacks().op(scene.stacks().op(action.site->op).outermost).name);
    if (has_text(name, "_fused_")) return;
    // A closure runs the model inside the optimizer's step.
    if (action.site->is_backward) return;
    (action.work != nullptr ? works : others).push_back(&action);
    if (action.work != nullptr) operations.insert(name);
  }
  const auto is_elementwise = [&](const Action* work) { return scene.class_of(*work) != "GEMM"; };
  if (operations.size() < 2 || !std::ranges::all_of(works, is_elementwise)) return;
  auto& proposal = scene.proposal(FindingKind::optimizer);
  proposal.doubt = 1.5;
  if (std::ranges::any_of(operations, [](std::string_view name) { return has_text(name, "_foreach_"); }))
    proposal.finding.observed.variety = FindingCase::foreach;
  double ns = 0;
  for (const auto* work : works) ns += work->ns;
  scene.shorten(proposal, works, ns * std::min(1.0, passes_of_a_fused_step / static_cast<double>(operations.size())));
  for (const auto* work : works) scene.alter(proposal, *work, {.is_in_a_graph = true});
  for (const auto* action : others)
    scene.alter(proposal, *action, {proposal.finding.observed.variety == FindingCase::foreach ? 0.5F : 0.1F});
}

}  // namespace aorta
