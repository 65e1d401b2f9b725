#include "core/explain/diagnose.hpp"

#include "core/explain/critical_path.hpp"
#include "core/explain/pricing.hpp"
#include "core/explain/rules/rules.hpp"
#include "core/measure/kernel_classes.hpp"
#include "core/trace/places/places.hpp"

namespace aorta {
namespace {

// A replay that misses the recorded step by more than this lacks something that the job waits for.
constexpr double most_miss_of_a_replay = 0.1;
// Of a step's time: smaller modules and operators are not kept.
constexpr double least_share_listed = 0.002;
constexpr std::size_t most_marks = 2000;  // of one finding

// It adds up whole nanoseconds and divides last, so that no sum depends on which thread happened to read a name first.
void describe_step(const Script& script, const CallStacks& stacks, double steps, Diagnosis& diagnosis) {
  Places places(stacks);
  std::map<aorta_name, double> operators;
  std::map<aorta_name, double> kernels;
  for (const auto& action : script.actions) {
    const auto& site = *action.site;
    const auto& node = stacks.op(site.forward_op != 0 ? site.forward_op : site.op);
    diagnosis.has_operators |= node.outermost != 0;
    diagnosis.has_shapes |= node.shapes != 0;
    diagnosis.has_frames |= site.frame != 0;
    diagnosis.has_calls |= action.call != nullptr;
    diagnosis.has_gpu_work |= action.work != nullptr;
    if (action.work == nullptr) {
      places.add_host_time(site, std::round(action.bare_ns()));
      continue;
    }
    places.add_work(site, action.ns, 1);
    if (!action.work->is_copy) kernels[action.work->name] += action.ns;
    if (node.outermost != 0 && action.work->cause == Cause::kernel)
      operators[stacks.op(node.outermost).name] += action.ns;
  }
  for (const auto& [name, ns] : kernels) entry_named(diagnosis.classes, class_of_kernel(stacks.text(name))) += ns;
  for (auto& each : diagnosis.classes) each.value /= steps;
  std::ranges::sort(diagnosis.classes, {}, &Named<double>::name);
  const double least_ns = least_share_listed * diagnosis.step.recorded_ns;
  diagnosis.modules = places.modules();
  for (auto& row : diagnosis.modules) {
    row.total_ns /= steps;
    row.host_ns /= steps;
    row.launches /= steps;
  }
  std::erase_if(diagnosis.modules,
                [&](const ModuleRow& row) { return (diagnosis.has_gpu_work ? row.total_ns : row.host_ns) < least_ns; });
  for (const auto& [name, ns] : operators) {
    if (ns / steps >= least_ns) diagnosis.operators.push_back({stacks.text(name), ns / steps});
  }
  std::ranges::sort(diagnosis.operators, {},
                    [](const Named<double>& each) { return std::pair(-each.value, std::string_view(each.name)); });
}

// Actions that follow each other closely make one mark.
void add_marks(const Proposal& proposal, std::vector<MarkedSpan>& marks) {
  constexpr std::int64_t widest_gap_ns = 20'000;
  const auto first = marks.size();
  for (const auto* action : proposal.noted) {
    const auto end_ns =
        action->work != nullptr
            ? action->work->end_ns()
            : (action->call != nullptr ? action->call->end_ns : action->start_ns + std::llround(action->ns));
    if (marks.size() > first && action->start_ns >= marks.back().start_ns &&
        action->start_ns < marks.back().end_ns + widest_gap_ns) {
      marks.back().end_ns = std::max<std::int64_t>(marks.back().end_ns, end_ns);
    } else if (marks.size() < first + most_marks) {
      marks.push_back({name_of(proposal.finding.kind), action->start_ns, end_ns});
    }
  }
}

}  // namespace

std::optional<Diagnosis> diagnose(const LinkedSteps& linked, const Summary& summary, const DiagnosisGoals& goals) {
  const auto scripts = write_scripts(linked);
  if (scripts.ranks.empty() || scripts.ranks.front().actions.empty()) return std::nullopt;
  Diagnosis diagnosis{.step = {std::ranges::max_element(linked.ranks, {}, &LinkedRank::step_ns)->step_ns},
                      .steps = linked.steps,
                      .replayed_ns = replay_step_ns(scripts, no_alterations(scripts), 0)};
  if (diagnosis.step.recorded_ns <= 0 || diagnosis.replayed_ns <= 0) return std::nullopt;
  describe_step(scripts.ranks.front(), *linked.stacks, scripts.steps, diagnosis);
  const Pricer pricer(scripts, goals.bare_step_ns);
  const bool is_unlike_the_timed_steps = goals.bare_step_ns > 0 && !pricer.is_measured();
  const bool fits = std::abs(diagnosis.replayed_ns / diagnosis.step.recorded_ns - 1) <= most_miss_of_a_replay &&
                    !summary.lost_records && !summary.timed_under_counters && !is_unlike_the_timed_steps;

  Scene scene(scripts, *linked.stacks, summary);
  for (std::size_t rank = 0; rank < scripts.ranks.size(); ++rank) {
    scene.turn_to(rank);
    for (const auto rule : all_rules) rule(scene);
  }
  diagnosis.step.measured = goals.bare_step_ns > 0;
  if (fits || diagnosis.step.measured)
    diagnosis.step.unprofiled_ns = is_unlike_the_timed_steps ? goals.bare_step_ns : pricer.step_ns();
  // What slowed only the recorded steps shows as the host's work, and as a GPU that waits for it. Such a finding is
  // real only if its fix would end clearly below the timed step.
  const bool host_was_slowed = is_unlike_the_timed_steps && pricer.step_ns() > goals.bare_step_ns;
  const double least_real_gain_ns = pricer.step_ns() - (1 - most_miss_of_a_replay) * goals.bare_step_ns;
  auto proposals = scene.take_proposals();
  // Every program allocates and compiles as it starts. Only in steady steps is that a mistake.
  std::erase_if(proposals, [&](const Proposal& each) {
    return linked.steps == 0 &&
           (each.finding.kind == FindingKind::allocator || each.finding.kind == FindingKind::compilation);
  });
  for (const auto& proposal : pricer.choose(std::move(proposals))) {
    const auto& finding = proposal.finding;
    // No profiler makes a program check its gradients, or loop over a tensor.
    const bool is_certain = finding.observed.variety == FindingCase::anomaly_detection ||
                            finding.observed.variety == FindingCase::element_by_element;
    const bool may_be_the_profilers =
        !is_certain && (finding.kind == FindingKind::host_work || finding.kind == FindingKind::launch_bound);
    if (host_was_slowed && may_be_the_profilers && finding.gain_ns < least_real_gain_ns) continue;
    diagnosis.findings.push_back(fits ? finding : Finding{finding.kind, finding.where, finding.observed});
    if (goals.critical_path && proposal.noted_rank == 0) add_marks(proposal, diagnosis.marks);
  }
  diagnosis.fits = fits;
  if (goals.critical_path) diagnosis.critical_path = find_critical_path(linked.ranks.front(), *linked.stacks);
  return diagnosis;
}

}  // namespace aorta
