#include "core/explain/rules/rules.hpp"

namespace aorta {
namespace {

constexpr double left_exposed = 0.2;

}  // namespace

// Computing waits for collectives. To hide them all is an upper bound, so the fix is taken to hide most of each.
void propose_for_exposed_communication(Scene& scene) {
  auto& proposal = scene.proposal(FindingKind::exposed_communication);
  proposal.least_share = 0.03;
  proposal.doubt = 3;
  for (const auto& action : scene.actions()) {
    if (action.work != nullptr && action.work->cause == Cause::communication)
      scene.shorten(proposal, std::array{&action}, left_exposed * action.ns);
  }
}

}  // namespace aorta
