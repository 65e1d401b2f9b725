#include "core/explain/rules/rules.hpp"

namespace aorta {

// A large copy to or from the host runs on a stream that also computes, so the kernels wait for it.
void propose_for_exposed_copy(Scene& scene) {
  // A stream for uploads often converts what it has copied, which does not make it one that computes.
  constexpr double least_share_of_kernel_time = 0.1;
  std::map<std::uint32_t, double> computing;  // the kernel time of each stream
  double most_ns = 0;
  for (const auto& action : scene.actions()) {
    if (action.work != nullptr && action.work->cause == Cause::kernel)
      most_ns = std::max(most_ns, computing[action.work->queue] += action.ns);
  }
  std::erase_if(computing, [&](const auto& each) { return each.second < least_share_of_kernel_time * most_ns; });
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
