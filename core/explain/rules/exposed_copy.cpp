#include <set>

#include "core/explain/rules/rules.hpp"

namespace aorta {

// A large copy to or from the host runs on a stream that also computes, so the kernels wait for it.
void propose_for_exposed_copy(Scene& scene) {
  std::set<std::uint32_t> computing;
  for (const auto& action : scene.actions()) {
    if (action.work != nullptr && action.work->cause == Cause::kernel) computing.insert(action.work->queue);
  }
  for (const auto& action : scene.actions()) {
    const auto* work = action.work;
    if (work == nullptr || !work->is_copy || work->bytes < least_large_copy || !computing.contains(work->queue) ||
        !has_text(scene.kernel_of(action), "host"))
      continue;
    auto& proposal = scene.proposal(FindingKind::exposed_copy, scene.key_of(action) + scene.kernel_of(action));
    if (scene.kernel_of(action) == "device to host") proposal.finding.observed.variety = FindingCase::download;
    // A copy from pageable memory cannot run beside anything until that is fixed.
    if (is_large_pageable_copy(scene, action)) proposal.follows = FindingKind::pageable_copy;
    scene.alter(proposal, action, {.is_aside = true});
    scene.note(proposal, action);
  }
}

}  // namespace aorta
