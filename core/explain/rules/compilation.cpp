#include "core/explain/rules/rules.hpp"

namespace aorta {

// Code is compiled or tuned in steps that should be steady.
void propose_for_compilation(Scene& scene) {
  for (const auto& action : scene.actions()) {
    if (!scene.activity_of(*action.site).compiles) continue;
    auto& proposal = scene.proposal(FindingKind::compilation);
    scene.alter(proposal, action, {0});
    if (action.kind == Action::Kind::host) scene.note(proposal, action);
  }
}

}  // namespace aorta
