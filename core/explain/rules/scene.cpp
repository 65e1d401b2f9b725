#include "core/explain/rules/scene.hpp"

#include "core/measure/kernel_classes.hpp"
#include "core/trace/passes.hpp"
#include "core/trace/places/places.hpp"

namespace aorta {
namespace {

// What good kernels reach of the stated peaks.
constexpr double share_of_peak_bandwidth = 0.8;
constexpr double share_of_peak_flops = 0.62;
// For a GPU that is not in the table.
constexpr Peaks assumed_peaks{2000, 20, 150, 300, 0};
// A shorter product says little of the rate.
constexpr double least_telling_product_ns = 20'000;

void add_activity(const std::string& name, Activity& activity) {
  static const Regex compiling(
      R"(dynamo_timed|^_compile\.|backend_compile|compile_fx|torch/_dynamo/convert_frame|triton/compiler/|triton/runtime/autotuner)");
  activity.loads_data |= has_text(name, "DataLoader") || name.ends_with("utils/data/dataloader.py");
  activity.awaits_workers |= has_text(name, "_MultiProcessingDataLoaderIter");
  activity.optimizes |= name.starts_with("Optimizer.step");
  activity.compiles |= compiling.found_in(name);
  activity.attends_unfused |= name == "aten::_scaled_dot_product_attention_math";
}

}  // namespace

Scene::Scene(const Scripts& scripts, const CallStacks& stacks, const Summary& summary)
    : scripts_(scripts), stacks_(stacks), summary_(summary), peaks_(peaks_of(gpu_name_of(summary))) {}

void Scene::turn_to(std::size_t rank) {
  rank_ = rank;
  calls_.clear();
  std::uint32_t last_call = 0;
  for (const auto& action : actions()) {
    const auto& node = stacks_.op(action.site->op);
    has_operators_ |= node.outermost != 0;
    if (action.kind != Action::Kind::work || node.worker == 0) continue;
    if (std::exchange(last_call, action.site->call) != action.site->call) calls_.push_back({&stacks_.op(node.worker)});
    calls_.back().works.push_back(&action);
    calls_.back().ns += action.ns;
  }
  find_rates();
}

// The job's own best products tell more than a table does.
void Scene::find_rates() {
  const auto& peaks = peaks_.gb_per_s > 0 && peaks_.fp16_tflops > 0 ? peaks_ : assumed_peaks;
  rates_ = {share_of_peak_bandwidth * peaks.gb_per_s, share_of_peak_flops * 1000 * peaks.fp16_tflops,
            share_of_peak_flops * 1000 * peaks.tf32_tflops, false, &peaks == &peaks_ ? 1.4 : 2.5};
  double flops = 0;
  double ns = 0;
  for (const auto& call : calls_) {
    const auto product = product_in(call);
    if (!product || product->element_bytes != 2) continue;
    rates_.uses_half = true;
    const double least_ns = product->flops() / rates_.half_flops_per_ns;
    if (least_ns < std::max(least_telling_product_ns, 2 * product->elements() / rates_.bytes_per_ns) ||
        call.ns > 2 * least_ns)
      continue;
    flops += product->flops();
    ns += call.ns;
  }
  if (ns > 0) rates_.half_flops_per_ns = flops / ns;
}

Activity Scene::activity_of(const CallSite& site) {
  const auto of_node = [&](auto& self, bool is_frame, std::uint32_t node) -> Activity {
    const auto key = std::uint64_t{node} << 1U | (is_frame ? 1U : 0U);
    if (node == 0) return {};
    if (const auto known = activities_.find(key); known != activities_.end()) return known->second;
    auto activity = self(self, is_frame, is_frame ? stacks_.frame(node).parent : stacks_.op(node).parent);
    add_activity(stacks_.text(is_frame ? stacks_.frame(node).file : stacks_.op(node).name), activity);
    return activities_[key] = activity;
  };
  auto activity = of_node(of_node, false, site.op);
  const auto of_frames = of_node(of_node, true, site.frame);
  activity.loads_data |= of_frames.loads_data;
  activity.compiles |= of_frames.compiles;
  activity.attends_unfused |= of_node(of_node, false, site.forward_op).attends_unfused;
  return activity;
}

std::string_view Scene::class_of(const Action& work) {
  if (work.work->cause != Cause::kernel) return work.work->cause == Cause::copy ? copy_class : communication_class;
  auto& known = classes_[work.work->name];
  return !known.empty() ? known : known = class_of_kernel(kernel_of(work));
}

std::optional<Product> Scene::product_in(const OperatorCall& call) const {
  if (call.node->flops == 0) return std::nullopt;
  return product_of(stacks_.text(call.node->name), stacks_.text(call.node->shapes), stacks_.text(call.node->types));
}

std::string Scene::key_of(const Action& action) const {
  const auto where = where_is(stacks_, *action.site);
  const auto& what =
      where.operator_name.empty() && action.call != nullptr ? stacks_.text(action.call->name) : where.operator_name;
  return text_of("{} {} {} {}", where.file, where.line.value_or(0), where.through,
                 where.line && !where.is_first_line ? "" : what);
}

Proposal& Scene::proposal(FindingKind kind, const std::string& key) {
  return proposals_.try_emplace({kind, key}, Proposal{{kind}}).first->second;
}

void Scene::alter(Proposal& proposal, const Action& action, Alteration alteration) const {
  proposal.changes.push_back({rank_, static_cast<std::size_t>(&action - actions().data()), alteration});
}

void Scene::note(Proposal& proposal, const Action& action) const {
  if (!proposal.noted_rank) proposal.noted_rank = rank_;
  if (proposal.noted_rank == rank_) proposal.noted.push_back(&action);
}

void Scene::shorten(Proposal& proposal, std::span<const Action* const> works, double target_ns) const {
  double ns = 0;
  for (const auto* work : works) ns += work->ns;
  for (const auto* work : works) {
    alter(proposal, *work, {static_cast<float>(ns > target_ns ? target_ns / ns : 1)});
    note(proposal, *work);
  }
}

// The place is that of the longest action in the function or line that has the most time.
void Scene::sum_up(Proposal& proposal) const {
  auto& where = proposal.finding.where;
  auto& observed = proposal.finding.observed;
  std::map<std::uint32_t, std::pair<double, const Action*>> by_frame;
  for (const auto* action : proposal.noted) {
    const double ns = action->kind == Action::Kind::wait
                          ? static_cast<double>(action->call->end_ns - action->call->start_ns)
                          : action->bare_ns();
    observed.count += 1 / scripts_.steps;
    observed.time_ns += ns / scripts_.steps;
    if (action->work != nullptr) observed.bytes += static_cast<double>(action->work->bytes) / scripts_.steps;
    const auto& frame = stacks_.frame(stacks_.frame_of(*action->site));
    auto& [sum, longest] = by_frame[frame.users != 0 ? frame.users : frame.frameworks];
    sum += ns;
    if (longest == nullptr || action->ns > longest->ns) longest = action;
  }
  const auto& chief =
      proposal.culprit != nullptr
          ? *proposal.culprit
          : *std::ranges::max_element(by_frame, {}, [](const auto& each) { return each.second.first; })->second.second;
  const auto& site = *chief.site;
  where = where_is(stacks_, site);
  const auto& frame = stacks_.frame(site.frame);
  if (chief.work != nullptr && !chief.work->is_copy) {
    where.kernel = kernel_of(chief);
    where.shapes = stacks_.text(stacks_.op(stacks_.op(site.op).worker).shapes);
  } else if (chief.call != nullptr) {
    where.call = stacks_.text(chief.call->name);
  } else if (frame.kind == AORTA_FRAME_NATIVE && where.operator_name.empty()) {
    where.call = stacks_.text(frame.name);
  }
  if (where.operator_name.empty()) where.operator_name = stacks_.text(stacks_.op(site.op).name);
  // In a hook of the backward pass, the call to take out is not the outermost operator.
  for (auto op = site.op; proposal.finding.kind == FindingKind::sync && op != 0; op = stacks_.op(op).parent) {
    const auto& name = stacks_.text(stacks_.op(op).name);
    if (name.starts_with("aten::")) where.operator_name = name;
  }
  // It was in that module and operator only by chance.
  if (observed.variety == FindingCase::held_up) where = {where.file, where.line, where.is_first_line, where.function};
  if (scripts_.ranks.size() > 1) where.rank = scripts_.ranks[proposal.noted_rank.value_or(0)].rank->rank;
  if (!has_operators_ && observed.variety == FindingCase::usual) observed.variety = FindingCase::no_framework;
}

std::vector<Proposal> Scene::take_proposals() {
  std::vector<Proposal> all;
  for (auto& [key, proposal] : proposals_) {
    if (!proposal.noted.empty()) sum_up(all.emplace_back(std::move(proposal)));
  }
  return all;
}

}  // namespace aorta
