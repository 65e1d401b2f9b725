#include "core/explain/rules/rules.hpp"

namespace aorta {
namespace {

// A batch must still be taken from its worker. How many workers a host can feed is not in the recording.
constexpr float kept_with_workers = 0.02F;
constexpr float kept_with_more_workers = 0.4F;

}  // namespace

// The main process loads its batches itself, or waits for workers that do not keep up.
void propose_for_data_loading(Scene& scene) {
  for (const auto& action : scene.actions()) {
    const auto activity = action.kind == Action::Kind::host ? scene.activity_of(*action.site) : Activity();
    if (!activity.loads_data) continue;
    auto& proposal = scene.proposal(FindingKind::data_loading);
    if (activity.awaits_workers) proposal.finding.observed.variety = FindingCase::has_workers;
    scene.alter(proposal, action, {activity.awaits_workers ? kept_with_more_workers : kept_with_workers});
    scene.note(proposal, action);
    proposal.doubt = activity.awaits_workers ? 2 : 10;
  }
}

}  // namespace aorta
