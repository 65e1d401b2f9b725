#include "core/explain/rules/rules.hpp"

namespace aorta {
namespace {

// PCIe 5; half that on PCIe 4.
constexpr double pinned_bytes_per_ns = 50;
// ROCm does not record the kind of memory. A copy that blocks its call and is slower than this was not pinned.
constexpr double least_pinned_bytes_per_ns = 15;

}  // namespace

bool is_large_pageable_copy(const Scene& scene, const Action& action) {
  if (action.work == nullptr || !action.work->is_copy || action.work->bytes < least_large_copy) return false;
  const bool blocks = action.call != nullptr && action.call->waited_for != no_link;
  const bool is_slow = static_cast<double>(action.work->bytes) < least_pinned_bytes_per_ns * action.ns;
  return action.work->is_pageable || (blocks && is_slow && has_text(scene.kernel_of(action), "host"));
}

// A large copy goes through pageable memory, which is slow and blocks the host.
void propose_for_pageable_copy(Scene& scene) {
  std::map<std::string, Proposal*> by_place;
  for (const auto& action : scene.actions()) {
    if (!is_large_pageable_copy(scene, action)) continue;
    auto& proposal = scene.proposal(FindingKind::pageable_copy, scene.key_of(action) + scene.kernel_of(action));
    by_place[scene.key_of(action)] = &proposal;
    proposal.doubt = 2;
    if (scene.kernel_of(action) == "device to host") proposal.finding.observed.variety = FindingCase::download;
    scene.shorten(proposal, std::array{&action}, static_cast<double>(action.work->bytes) / pinned_bytes_per_ns);
    if (action.call != nullptr) scene.alter(proposal, *std::prev(&action), {0});
  }
  // The small copies in that place stop blocking with the large ones.
  for (const auto& action : scene.actions()) {
    const auto found =
        action.kind == Action::Kind::wait && !by_place.empty() ? by_place.find(scene.key_of(action)) : by_place.end();
    if (found != by_place.end()) scene.alter(*found->second, action, {0});
  }
}

}  // namespace aorta
