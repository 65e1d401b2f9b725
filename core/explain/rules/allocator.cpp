#include "core/explain/rules/rules.hpp"

namespace aorta {

// Memory is allocated from the driver, or given back to it, in every step. Giving it back waits for the GPU too.
void propose_for_allocator(Scene& scene) {
  for (const auto& action : scene.actions()) {
    if (action.late_ns > 0) scene.alter(scene.proposal(FindingKind::allocator), action, {.is_unblocked = true});
    if (action.call == nullptr || !action.call->meaning.allocates) continue;
    auto& proposal = scene.proposal(FindingKind::allocator);
    scene.alter(proposal, action, {0});
    if (action.kind == Action::Kind::wait || action.call->waited_for == no_link) scene.note(proposal, action);
    // The place to show is where it is given back, since the allocations only follow from that.
    if (action.call->meaning.drains_device) proposal.culprit = &action;
  }
}

}  // namespace aorta
