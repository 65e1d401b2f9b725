#include "core/explain/rules/rules.hpp"

namespace aorta {
namespace {

constexpr double least_padded_size = 16;
constexpr double start_of_a_product_ns = 4000;
// Many odd sizes do no harm, as when they are not those of the rows in memory.
constexpr double least_slowdown = 1.6;

}  // namespace

// A dimension of a 16-bit product is no multiple of 8, so the fast kernels cannot be used.
void propose_for_alignment(Scene& scene) {
  const auto& rates = scene.rates();
  for (const auto& call : scene.operator_calls()) {
    const auto product = scene.product_in(call);
    if (!product || product->element_bytes != 2) continue;
    const std::array sizes{product->n, product->k, product->m};
    const auto* odd =
        std::ranges::find_if(sizes, [](double size) { return size > least_padded_size && std::fmod(size, 8) != 0; });
    const double target_ns =
        std::max(product->flops() / rates.half_flops_per_ns, 2 * product->elements() / rates.bytes_per_ns) +
        start_of_a_product_ns;
    if (odd == sizes.end() || call.ns < least_slowdown * target_ns) continue;
    auto& proposal = scene.proposal(FindingKind::alignment, text_of("{}", *odd));
    proposal.finding.observed.dimension = std::llround(*odd);
    proposal.doubt = rates.doubt;
    scene.shorten(proposal, call.works, target_ns);
  }
  for (const auto& action : scene.actions()) {
    if (action.work == nullptr || scene.stacks().op(action.site->op).worker != 0 || scene.class_of(action) != "GEMM")
      continue;
    const auto& kernel = scene.kernel_of(action);
    if (!has_text(kernel, "16") || !(has_text(kernel, "_align1") || has_text(kernel, "_align2")) ||
        has_text(kernel, "sgemm"))
      continue;
    auto& proposal = scene.proposal(FindingKind::alignment);
    proposal.doubt = 2;
    scene.shorten(proposal, std::array{&action}, action.ns / 4);
  }
}

}  // namespace aorta
