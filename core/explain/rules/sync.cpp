#include "core/explain/rules/rules.hpp"

namespace aorta {

// The host waits for the GPU, which then runs dry. The fix takes out the wait, with the operator that holds it.
void propose_for_sync(Scene& scene) {
  constexpr double least_share_of_a_single_wait = 0.03;
  const auto operator_of = [&](const Action& action) {
    return std::pair(scene.stacks().frame(action.site->frame).users, scene.stacks().op(action.site->op).outermost);
  };
  std::map<std::pair<std::uint32_t, std::uint32_t>, Proposal*> waiting_operators;
  const Action* copy = nullptr;  // the latest work, if it is one
  for (const auto& action : scene.actions()) {
    if (action.kind == Action::Kind::work) copy = action.work->is_copy ? &action : nullptr;
    if (action.kind != Action::Kind::wait || action.call->meaning.allocates) continue;
    const bool is_in_an_operator = operator_of(action).second != 0;
    const bool follows_its_copy = copy != nullptr && (copy->call == action.call ||
                                                      (is_in_an_operator && operator_of(*copy) == operator_of(action)));
    if (follows_its_copy && is_large_pageable_copy(scene, *copy)) continue;
    auto& proposal = scene.proposal(FindingKind::sync, scene.key_of(action));
    scene.alter(proposal, action, {0});
    // A blocking copy and the synchronisation that follows it are one wait.
    if (!follows_its_copy || proposal.noted.empty() || proposal.noted.back()->call != copy->call)
      scene.note(proposal, action);
    // A single wait in several steps may be the only one of the whole job, such as that before it starts a timer.
    const bool is_single = proposal.noted.size() == 1 && scene.scripts().steps > 1;
    proposal.least_share = is_single ? least_share_of_a_single_wait : Proposal().least_share;
    if (follows_its_copy && scene.kernel_of(*copy) == "host to device")
      proposal.finding.observed.variety = FindingCase::upload;
    if (is_in_an_operator && (!follows_its_copy || copy->work->bytes < least_large_copy))
      waiting_operators[operator_of(action)] = &proposal;
  }
  for (const auto& action : scene.actions()) {
    const auto found = waiting_operators.find(operator_of(action));
    const bool computes = action.work != nullptr && !action.work->is_copy;
    if (found != waiting_operators.end() && !computes) scene.alter(*found->second, action, {0});
  }
}

}  // namespace aorta
