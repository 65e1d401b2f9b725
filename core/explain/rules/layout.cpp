#include "core/explain/rules/rules.hpp"

namespace aorta {
namespace {

constexpr double least_transposes = 6;  // in a step
// What batch norm reaches on channels-last, of the rate of a plain copy.
constexpr double share_for_norms = 0.7;

}  // namespace

// Convolutions turn their tensors to channels-last and back, and batch norm runs on the slower layout.
void propose_for_layout(Scene& scene) {
  auto& proposal = scene.proposal(FindingKind::layout);
  proposal.doubt = 2;
  for (const auto& action : scene.actions()) {
    static const Regex transposing("nchwToNhwc|nhwcToNchw|batched_transpose|transpose_NCHW2CNHW|transpose_CNHW2NCHW");
    if (action.work == nullptr || action.work->is_copy || !transposing.found_in(scene.kernel_of(action))) continue;
    scene.alter(proposal, action, {0});
    scene.note(proposal, action);
  }
  // A first layer of three channels is turned in any layout.
  if (static_cast<double>(proposal.noted.size()) < least_transposes * scene.scripts().steps)
    return proposal.noted.clear();
  for (const auto& call : scene.operator_calls()) {
    const auto& name = scene.stacks().text(call.node->name);
    if (!has_text(name, "batch_norm")) continue;
    const auto inputs = parse_shapes(scene.stacks().text(call.node->shapes));
    const auto sizes = element_bytes(scene.stacks().text(call.node->types));
    if (inputs.empty() || sizes.empty()) continue;
    const double passes = has_text(name, "backward") ? 5 : 3;
    const double target_ns =
        passes * elements_of(inputs[0]) * sizes[0] / (share_for_norms * scene.rates().bytes_per_ns);
    for (const auto* work : call.works)
      scene.alter(proposal, *work, {static_cast<float>(std::min(1.0, target_ns / call.ns))});
  }
}

}  // namespace aorta
