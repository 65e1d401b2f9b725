#include "core/explain/rules/rules.hpp"

namespace aorta {
namespace {

constexpr std::size_t least_run = 3;
constexpr std::size_t longest_run = 16;
// A fused kernel has a few more inputs than the longest of those that it replaces.
constexpr double fused_factor = 1.3;

}  // namespace

// Elementwise kernels follow each other, and each reads and writes the whole tensor. Fused, they would do that once.
void propose_for_fusion(Scene& scene) {
  auto& proposal = scene.proposal(FindingKind::fusion);
  proposal.is_general = true;
  proposal.least_share = 0.1;
  proposal.doubt = 1.5;
  std::vector<const Action*> run;
  const auto end_run = [&] {
    if (run.size() >= least_run)
      scene.shorten(proposal, run, fused_factor * (*std::ranges::max_element(run, {}, &Action::ns))->ns);
    run.clear();
  };
  for (const auto& action : scene.actions()) {
    if (action.kind == Action::Kind::wait) end_run();
    if (action.work == nullptr) continue;
    const bool is_fusable = scene.class_of(action) == "elementwise" &&
                            !scene.kernel_of(action).starts_with("triton_") &&
                            !scene.activity_of(*action.site).optimizes;
    if (!is_fusable || run.size() == longest_run || (!run.empty() && run.back()->work->queue != action.work->queue))
      end_run();
    if (is_fusable) run.push_back(&action);
  }
  end_run();
}

}  // namespace aorta
