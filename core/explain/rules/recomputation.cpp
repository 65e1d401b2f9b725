#include "core/explain/rules/rules.hpp"

namespace aorta {
namespace {

// A backward function may well call a few operators of its own.
constexpr std::ptrdiff_t least_kernels = 4;

}  // namespace

// Activation checkpointing runs the forward operators again during the backward pass.
void propose_for_recomputation(Scene& scene) {
  const auto& actions = scene.actions();
  const auto is_recomputed = [](const Action& action) { return action.site->is_recomputed; };
  for (auto first = std::ranges::find_if(actions, is_recomputed); first != actions.end();
       first = std::find_if(first, actions.end(), is_recomputed)) {
    // The Python between them belongs to it too, from the start of that backward operator to the last of them.
    const auto forward_ns = first->site->forward_ns;
    auto end = std::find_if(first, actions.end(), [&](const Action& action) {
      return !action.site->is_backward || action.site->forward_ns != forward_ns;
    });
    while (!is_recomputed(*std::prev(end))) --end;
    while (first != actions.begin() && std::prev(first)->kind == Action::Kind::host &&
           std::prev(first)->site->is_backward && std::prev(first)->site->forward_ns == forward_ns)
      --first;
    const bool is_a_model =
        std::count_if(first, end, [](const Action& action) { return action.work != nullptr; }) >= least_kernels;
    for (; first != end; ++first) {
      if (!is_a_model) continue;
      auto& proposal = scene.proposal(FindingKind::recomputation);
      scene.alter(proposal, *first, {0});
      if (first->work != nullptr) scene.note(proposal, *first);
    }
  }
}

}  // namespace aorta
