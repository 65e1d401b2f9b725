#include "core/explain/rules/rules.hpp"

namespace aorta {
namespace {

// Fused attention reaches this share of what plain products do, and a quarter of that with 32 bits.
constexpr double share_of_product_rate = 0.5;
constexpr double backward_factor = 2.5;
constexpr float kept_of_the_host = 0.2F;

// The actions from one product to the next, or all of PyTorch's own fallback if they are in it.
std::pair<const Action*, const Action*> widened(Scene& scene, std::pair<const Action*, const Action*> span) {
  const auto& actions = scene.actions();
  const auto is_inside = [&](const Action* action) { return scene.activity_of(*action->site).attends_unfused; };
  while (span.first != &actions.front() && is_inside(std::prev(span.first))) span.first = std::prev(span.first);
  while (span.second != &actions.back() && is_inside(std::next(span.second))) span.second = std::next(span.second);
  return span;
}

void fuse_attention(Scene& scene, std::pair<const Action*, const Action*> products, const Product& first,
                    const Product& second) {
  const auto [begin, last] = widened(scene, products);
  const auto* end = std::next(last);
  auto& proposal = scene.proposal(FindingKind::attention);
  proposal.doubt = 2;
  const auto host_time = [](const Action* action) {
    return action->call != nullptr ? action->call->start_ns : action->start_ns;
  };
  // The first product's operator began a little before its launch.
  const auto from_ns = host_time(begin) - (begin == products.first ? 100'000 : 0);
  std::vector<const Action*> forward;
  std::vector<const Action*> backward;
  for (const auto& action : std::span(begin, std::next(&scene.actions().back()))) {
    const bool is_forward = &action < end;
    if (!is_forward && (action.site->forward_ns < from_ns || action.site->forward_ns > host_time(last))) continue;
    if (action.work != nullptr) (is_forward ? forward : backward).push_back(&action);
    if (action.work == nullptr && action.kind != Action::Kind::wait) scene.alter(proposal, action, {kept_of_the_host});
  }
  const bool is_half = first.element_bytes == 2 || scene.rates().uses_half;
  const double ns = (first.flops() + second.flops()) /
                    (share_of_product_rate * scene.rates().half_flops_per_ns * (is_half ? 1 : 0.25));
  scene.shorten(proposal, forward, ns);
  scene.shorten(proposal, backward, backward_factor * ns);
}

}  // namespace

// Attention writes its whole matrix of scores to memory, where one fused kernel would not.
void propose_for_attention(Scene& scene) {
  const auto& calls = scene.operator_calls();
  for (auto softmax = calls.begin(); softmax != calls.end(); ++softmax) {
    if (!scene.stacks().text(softmax->node->name).ends_with("softmax") || softmax->works.front()->site->is_backward)
      continue;
    const auto inputs = parse_shapes(scene.stacks().text(softmax->node->shapes));
    if (inputs.empty() || inputs[0].size() < 3) continue;
    const double scores = elements_of(inputs[0]);
    const auto is_product = [&](const OperatorCall& call) { return scene.product_in(call).has_value(); };
    const auto before = std::find_if(std::make_reverse_iterator(softmax), calls.rend(), is_product);
    const auto after = std::find_if(softmax, calls.end(), is_product);
    if (before == calls.rend() || after == calls.end()) continue;
    const auto first = scene.product_in(*before).value();
    const auto second = scene.product_in(*after).value();
    if (first.batch * first.m * first.n == scores && second.batch * second.m * second.k == scores)
      fuse_attention(scene, {before->works.front(), after->works.back()}, first, second);
  }
}

}  // namespace aorta
