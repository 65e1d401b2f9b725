#include "core/explain/rules/rules.hpp"

namespace aorta {
namespace {

bool is_inside(const Scene& scene, const Action& action, std::string_view name) {
  for (auto op = action.site->op; op != 0; op = scene.stacks().op(op).parent) {
    if (scene.stacks().text(scene.stacks().op(op).name) == name) return true;
  }
  return false;
}

bool saves_a_stack(const Scene& scene, const Action& action) {
  for (auto frame = action.site->frame; frame != 0; frame = scene.stacks().frame(frame).parent) {
    if (scene.stacks().text(scene.stacks().frame(frame).name) == "format_stack") return true;
  }
  return false;
}

}  // namespace

// PyTorch's anomaly detection was left on. It saves a Python stack for each operator, and waits for a check of each
// gradient. Nothing else calls that check in a backward pass. This is a case of host_work.
void propose_for_anomaly_detection(Scene& scene) {
  const auto is_in_backward = [&](const Action& action, std::string_view name) {
    return action.site->is_backward && is_inside(scene, action, name);
  };
  if (std::ranges::none_of(scene.actions(),
                           [&](const Action& each) { return is_in_backward(each, "aten::_is_any_true"); }))
    return;
  auto& proposal = scene.proposal(FindingKind::host_work, "anomaly detection");
  proposal.finding.observed.variety = FindingCase::anomaly_detection;
  for (const auto& action : scene.actions()) {
    const bool checks = is_in_backward(action, "aten::isnan") || is_in_backward(action, "aten::_is_any_true") ||
                        is_in_backward(action, "aten::item");
    if (!checks && !saves_a_stack(scene, action)) continue;
    scene.alter(proposal, action, {0});
    scene.note(proposal, action);
  }
}

}  // namespace aorta
