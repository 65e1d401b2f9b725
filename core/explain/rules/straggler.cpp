#include "core/explain/rules/rules.hpp"
#include "support/averages.hpp"

namespace aorta {
namespace {

using Times = std::map<aorta_name, double>;

// Its kernel's name, or 0 for the host's own time.
std::optional<aorta_name> part_of(const Action& action) {
  if (action.kind == Action::Kind::host) return 0;
  return action.work != nullptr && action.work->cause != Cause::communication ? std::optional(action.work->name)
                                                                              : std::nullopt;
}

Times times_of(const Script& script) {
  Times times;
  for (const auto& action : script.actions) {
    if (const auto name = part_of(action)) times[*name] += action.bare_ns();
  }
  return times;
}

}  // namespace

// The other ranks wait for one. The fix gives it the kernel times and the host time of a typical rank.
void propose_for_straggler(Scene& scene) {
  const auto awaited = or_none(scene.summary().timeline).awaited_rank;
  if (!awaited || scene.script().rank->rank != awaited || scene.scripts().ranks.size() < 2) return;
  const auto own = times_of(scene.script());
  std::vector<Times> others;
  for (const auto& script : scene.scripts().ranks) {
    if (&script != &scene.script()) others.push_back(times_of(script));
  }
  std::map<aorta_name, float> kept;
  for (const auto& [name, ns] : own) {
    std::vector<double> theirs;
    theirs.reserve(others.size());
    for (auto& times : others) theirs.push_back(times[name]);
    kept[name] = ns > 0 ? static_cast<float>(std::min(1.0, median_of(theirs) / ns)) : 1;
  }
  auto& proposal = scene.proposal(FindingKind::straggler);
  double most_excess_ns = 0;
  for (const auto& action : scene.actions()) {
    const auto name = part_of(action);
    if (!name) continue;
    scene.alter(proposal, action, {kept[*name]});
    const double excess_ns = own.at(*name) * (1 - kept[*name]);
    if (excess_ns > most_excess_ns ||
        (excess_ns == most_excess_ns && proposal.culprit != nullptr && action.ns > proposal.culprit->ns)) {
      most_excess_ns = excess_ns;
      proposal.culprit = &action;
    }
  }
  if (proposal.culprit != nullptr) scene.note(proposal, *proposal.culprit);
}

}  // namespace aorta
