#include "core/judge/causes/attribution.hpp"

#include <cmath>
#include <set>

#include "core/judge/statistics/estimates.hpp"
#include "core/judge/thresholds.hpp"
#include "core/measure/kernel_classes.hpp"

namespace aorta {
namespace {

// The share of words, such as "gemm" or "elementwise", that two names have in common. Digits are tile sizes.
double name_likeness(const std::string& left, const std::string& right) {
  const auto words_of = [](const std::string& name) {
    auto text = lower(name.substr(0, 400));
    std::ranges::replace_if(
        text, [](char c) { return !is_letter(c); }, ' ');
    std::set<std::string> words;
    for (auto& word : split(text, " ")) {
      if (word.size() > 2 && !contains(Strings{"void", "float", "const", "int", "kernel", "unsigned", "long"}, word))
        words.insert(std::move(word));
    }
    return words;
  };
  const auto a = words_of(left);
  const auto b = words_of(right);
  const auto shared =
      static_cast<double>(std::ranges::count_if(a, [&](const std::string& word) { return b.contains(word); }));
  return shared > 0 ? shared / (static_cast<double>(a.size() + b.size()) - shared) : 0;
}

// A library that picks another kernel for a job launches it as often, and usually names it alike.
double replacement_score(const KernelChange& gone, const KernelChange& come, const Strings& names) {
  constexpr double rounding = 0.01;  // the counts are means over trials
  const bool as_often = std::abs(gone.before.calls - come.after.calls) <= rounding * gone.before.calls;
  if (come.after.calls > 2 * gone.before.calls || gone.before.calls > 2 * come.after.calls) return 0;
  if (class_of_kernel(names[gone.kernel]) != class_of_kernel(names[come.kernel])) return 0;
  const double sizes =
      std::min(gone.before.total_ns, come.after.total_ns) / std::max(gone.before.total_ns, come.after.total_ns);
  return name_likeness(names[gone.kernel], names[come.kernel]) +
         (as_often ? (gone.before.calls > 2 ? thresholds::score_for_equal_calls : thresholds::score_for_few_equal_calls)
                   : 0) +
         thresholds::score_for_equal_time * sizes;
}

void sort_by_size(std::vector<KernelChange>& changes) {
  std::ranges::stable_sort(changes, std::greater(),
                           [](const KernelChange& change) { return std::abs(change.delta_ns()); });
}

void pair_replacements(std::vector<KernelChange>& changes, const Strings& names) {
  constexpr std::size_t most_considered = 30;
  const auto largest = [&](ChangeKind kind) {
    std::vector<KernelChange*> found;
    for (auto& change : changes) {
      if (change.kind() == kind && found.size() < most_considered) found.push_back(&change);
    }
    return found;
  };
  auto appeared = largest(ChangeKind::appeared);
  std::set<std::uint32_t> replaced;
  for (const auto* gone : largest(ChangeKind::vanished)) {
    const auto score = [&](const KernelChange* come) { return replacement_score(*gone, *come, names); };
    const auto best = std::ranges::max_element(appeared, {}, score);
    if (best == appeared.end() || !(score(*best) >= thresholds::replacement_score)) continue;
    (*best)->replaces = gone->kernel;
    (*best)->before = gone->before;
    replaced.insert(gone->kernel);
    appeared.erase(best);
  }
  std::erase_if(changes, [&](const KernelChange& change) { return replaced.contains(change.kernel); });
}

}  // namespace

KernelMeans typical_kernels(const StoredCell& cell) {
  std::vector<std::pair<double, const StoredTrial*>> trials;
  for (const auto& trial : cell.trials) {
    if (!trial.is_sample() || trial.kernels.empty()) continue;
    auto& total = trials.emplace_back(0, &trial).first;
    for (const auto& sample : trial.kernels) total += sample.total_ns;
  }
  std::ranges::sort(trials);
  const auto trim = trim_count(trials.size());
  std::map<std::uint32_t, KernelMean> means;
  for (auto at = trim; at < trials.size() - trim; ++at) {
    for (const auto& sample : trials[at].second->kernels) {
      means[sample.kernel].calls += sample.calls;
      means[sample.kernel].total_ns += sample.total_ns;
    }
  }
  const auto count = static_cast<double>(trials.size() - 2 * trim);
  KernelMeans sorted;
  sorted.reserve(means.size());
  for (const auto& [kernel, sum] : means)
    sorted.emplace_back(kernel, KernelMean{sum.calls / count, sum.total_ns / count});
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second.total_ns; });
  return sorted;
}

double KernelChange::from_calls_ns() const {
  if (before.calls == 0 || after.calls == 0) return delta_ns();
  return (after.calls - before.calls) * before.total_ns / before.calls;
}

ChangeKind KernelChange::kind() const {
  if (replaces) return ChangeKind::replaced;
  return before.calls == 0 ? ChangeKind::appeared : (after.calls == 0 ? ChangeKind::vanished : ChangeKind::changed);
}

std::vector<KernelChange> attribute_change(const KernelMeans& before, const KernelMeans& after, const Strings& names) {
  std::map<std::uint32_t, KernelChange> by_kernel;
  for (const auto& [kernel, mean] : before)
    by_kernel.try_emplace(kernel, KernelChange{kernel}).first->second.before = mean;
  for (const auto& [kernel, mean] : after)
    by_kernel.try_emplace(kernel, KernelChange{kernel}).first->second.after = mean;
  std::vector<KernelChange> changes;
  changes.reserve(by_kernel.size());
  for (const auto& entry : by_kernel) changes.push_back(entry.second);
  sort_by_size(changes);
  pair_replacements(changes, names);
  sort_by_size(changes);
  return changes;
}

AttributedKernel named_change(const Run& run, const KernelChange& change, double whole_change_ns) {
  const double delta = change.delta_ns();
  return {run.kernels[change.kernel],
          change.kind(),
          change.replaces ? std::optional(run.kernels[*change.replaces]) : std::nullopt,
          delta,
          whole_change_ns != 0 ? std::optional(delta / whole_change_ns) : std::nullopt,
          change.from_calls_ns(),
          delta - change.from_calls_ns(),
          change.before.calls,
          change.after.calls,
          change.before.total_ns,
          change.after.total_ns,
          change.counters};
}

std::optional<ChiefKernel> find_chief_kernel(const Run& run, const std::vector<KernelChange>& changes) {
  double total = 0;
  for (const auto& change : changes) total += change.delta_ns();
  const auto top =
      std::ranges::find_if(changes, [&](const KernelChange& change) { return change.delta_ns() * total > 0; });
  if (top == changes.end()) return std::nullopt;
  const double share = top->delta_ns() / total;
  if (share < thresholds::chief_kernel_share) return ChiefKernel{std::nullopt, share};
  return ChiefKernel{named_change(run, *top, total), share};
}

Attribution list_changes(const Run& run, const StoredCell& cell, const std::vector<KernelChange>& changes) {
  constexpr std::size_t most_listed = 100;
  Attribution listed{run.cells[cell.baseline.value_or(0)].cell.name, cell.cell.name};
  for (const auto& change : changes) listed.delta_ns += change.delta_ns();
  for (const auto& change : changes) {
    const double delta = change.delta_ns();
    if (listed.kernels.size() == most_listed || delta == 0) {
      listed.unlisted_delta_ns += delta;
      continue;
    }
    listed.kernels.push_back(named_change(run, change, listed.delta_ns));
  }
  return listed;
}

}  // namespace aorta
