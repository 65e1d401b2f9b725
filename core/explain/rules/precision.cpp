#include <set>

#include "core/explain/rules/rules.hpp"

namespace aorta {
namespace {

constexpr double shortest_product_ns = 3000;
// Fused attention builds each 32-bit product from three of TF32.
constexpr double gain_of_attention = 3;

bool names_tf32(const std::string& kernel) {
  return has_text(kernel, "tf32") || has_text(kernel, "xf32") || has_text(kernel, "tensorop_s");
}

bool names_fp32(const std::string& kernel) {
  static const Regex single(R"(sgemm|f32f32_f32|^fmha_\w+_f32_|[<,] ?float|^Cijk_\w{4}_\w{4}_S_?B|scudnn)");
  static const Regex half(R"((?i)half|bfloat|b?f(?:p)?16|e4m3|e5m2)");
  return (single.found_in(kernel) || names_tf32(kernel)) && !half.found_in(kernel);
}

// Allowing TF32 would not change it: it has that already, or is for a chip without it. Libraries allow it for
// convolutions unless they are told otherwise, and fused attention does not ask.
bool is_beyond_tf32(Scene& scene, const Action& work) {
  static const Regex older_chip("^(?:maxwell|volta|turing|sm7[05])_");
  const auto& kernel = scene.kernel_of(work);
  return names_tf32(kernel) || older_chip.found_in(kernel) || scene.class_of(work) == "convolution" ||
         scene.class_of(work) == "attention";
}

Proposal& proposal_for(Scene& scene, bool is_tf32) {
  auto variety = is_tf32 || scene.rates().tf32_flops_per_ns == 0 ? FindingCase::uses_tf32 : FindingCase::usual;
  if (scene.rates().uses_half) variety = FindingCase::amid_half_precision;
  auto& proposal = scene.proposal(FindingKind::precision, name_of(variety));
  proposal.finding.observed.variety = variety;
  proposal.doubt = std::max(proposal.doubt, scene.rates().doubt);
  if (variety == FindingCase::uses_tf32) proposal.least_share = 0.1;
  return proposal;
}

}  // namespace

// Matrix products, convolutions and attention use 32 bits, and so miss the fastest units of the GPU.
void propose_for_precision(Scene& scene) {
  const auto& rates = scene.rates();
  std::set<const Action*> with_shapes;
  for (const auto& call : scene.operator_calls()) {
    const auto product = scene.product_in(call);
    if (!product) continue;
    with_shapes.insert(call.works.begin(), call.works.end());
    if (product->element_bytes != 4 || scene.activity_of(*call.works.front()->site).attends_unfused) continue;
    const bool is_tf32 =
        std::ranges::any_of(call.works, [&](const Action* work) { return is_beyond_tf32(scene, *work); }) ||
        (scene.peaks().fp32_tflops > 0 && product->flops() / call.ns > 1000 * scene.peaks().fp32_tflops);
    auto& proposal = proposal_for(scene, is_tf32);
    const bool to_half = proposal.finding.observed.variety != FindingCase::usual;
    const double flops_ns = product->flops() / (to_half ? rates.half_flops_per_ns : rates.tf32_flops_per_ns);
    scene.shorten(
        proposal, call.works,
        std::max({flops_ns, product->elements() * (to_half ? 2 : 4) / rates.bytes_per_ns, shortest_product_ns}));
  }
  // In a graph there are no shapes, and convolutions' are not counted. All that is sure is that the bytes halve.
  for (const auto& action : scene.actions()) {
    if (action.work == nullptr || with_shapes.contains(&action)) continue;
    const auto kind = scene.class_of(action);
    const bool multiplies = kind == "GEMM" || kind == "convolution" || kind == "attention";
    if (!multiplies || !names_fp32(scene.kernel_of(action))) continue;
    auto& proposal = proposal_for(scene, is_beyond_tf32(scene, action));
    proposal.doubt = 2;
    scene.shorten(proposal, std::array{&action}, action.ns / (kind == "attention" ? gain_of_attention : 2));
  }
}

}  // namespace aorta
