#include "core/store/phase_mix.hpp"

namespace aorta {
namespace {

const Phase* phase_named(const Timeline& timeline, const std::string& name) {
  const auto found = std::ranges::find(timeline.phases, name, &Phase::name);
  return found != timeline.phases.end() ? &*found : nullptr;
}

void remix(Run& run, StoredTrial& trial, const std::map<std::string, double>& shares) {
  auto timeline = *trial.timeline;
  if (timeline.phases.size() == 1) return;
  Breakdown mean;
  std::map<std::uint32_t, KernelSample> kernels;
  for (const auto& [name, share] : shares) {
    const auto& phase = *phase_named(timeline, name);
    mean.add(or_none(phase.time), share);
    for (const auto& kernel : phase.kernels) {
      const auto id = run.kernel_id(kernel.name);
      auto& sample = kernels.try_emplace(id, KernelSample{id, 0, 0}).first->second;
      sample.calls += share * kernel.calls;
      sample.total_ns += share * kernel.total_ns;
    }
  }
  static_cast<Breakdown&>(timeline.steps.value()) = mean;
  trial.timeline = std::make_shared<Timeline>(std::move(timeline));
  trial.diagnosis.reset();      // its steps are of another mixture
  if (kernels.empty()) return;  // a run's summary does not keep them
  trial.step_kernels.clear();
  for (const auto& [id, sample] : kernels) trial.step_kernels.push_back(sample);
}

}  // namespace

bool even_out_phases(Run& run) {
  std::vector<StoredTrial*> trials;
  std::map<std::string, double> shares;
  for (auto& cell : run.cells) {
    for (auto& trial : cell.trials) {
      if (trial.step_kernels.empty() || !trial.timeline || !trial.timeline->steps || !trial.is_sample()) continue;
      if (std::ranges::none_of(trial.timeline->phases, &Phase::is_marked)) return true;
      trials.push_back(&trial);
      for (const auto& phase : trial.timeline->phases) shares[phase.name] += phase.count;
    }
  }
  if (trials.size() < 2 || shares.size() < 2) return true;
  Strings left_out;
  std::erase_if(shares, [&](const auto& entry) {
    const bool is_in_all = std::ranges::all_of(
        trials, [&](const StoredTrial* trial) { return phase_named(*trial->timeline, entry.first) != nullptr; });
    if (!is_in_all) left_out.push_back(entry.first);
    return !is_in_all;
  });
  if (shares.empty()) return false;
  if (!left_out.empty()) run.add_caution(cautions::PhasesLeftOut{left_out});
  double all = 0;
  for (const auto& [name, count] : shares) all += count;
  for (auto& [name, count] : shares) count /= all;
  for (auto* trial : trials) remix(run, *trial, shares);
  return true;
}

}  // namespace aorta
