#include "core/explain/rules/rules.hpp"

namespace aorta {
namespace {

// Of the peak.
constexpr double poor_share = 0.2;
constexpr double reachable_share = 0.6;
// A shorter one is mostly its start and its end.
constexpr double least_kernel_ns = 50'000;

Proposal& speed_up(Scene& scene, std::span<const Action* const> works, double share) {
  const auto& longest = **std::ranges::max_element(works, {}, &Action::ns);
  auto& proposal = scene.proposal(FindingKind::slow_kernel, scene.kernel_of(longest));
  proposal.least_share = 0.05;
  proposal.doubt = 3;
  proposal.finding.observed.share_of_peak = share;
  double ns = 0;
  for (const auto* work : works) ns += work->ns;
  scene.shorten(proposal, works, ns * std::max(0.05, share / reachable_share));
  return proposal;
}

}  // namespace

// A kernel is far from what the GPU could do, by its operator's shapes or by hardware counters.
void propose_for_slow_kernel(Scene& scene) {
  for (const auto& call : scene.operator_calls()) {
    const auto& stacks = scene.stacks();
    if (call.node->flops > 0 || call.ns < least_kernel_ns || scene.peaks().gb_per_s == 0 ||
        call.works.front()->work->is_copy)
      continue;
    // These pass over their data several times.
    if (has_text(stacks.text(call.node->name), "norm") || has_text(stacks.text(call.node->name), "softmax")) continue;
    const double bytes =
        operator_bytes(stacks.text(call.node->name), stacks.text(call.node->shapes), stacks.text(call.node->types));
    const double share = bytes / call.ns / scene.peaks().gb_per_s;
    if (bytes > 0 && share < poor_share) speed_up(scene, call.works, share);
  }
  std::map<std::string_view, const KernelRow*> counted;
  for (const auto& kernel : scene.summary().kernels) {
    if (kernel.limiter) counted[kernel.name] = &kernel;
  }
  for (const auto& action : scene.actions()) {
    const auto row = action.work != nullptr && !counted.empty() ? counted.find(scene.kernel_of(action)) : counted.end();
    if (row == counted.end()) continue;
    const auto& limiter = row->second->limiter.value();
    if (limiter.share < reachable_share)
      speed_up(scene, std::array{&action}, limiter.share).finding.observed.counters = limiter;
  }
}

}  // namespace aorta
