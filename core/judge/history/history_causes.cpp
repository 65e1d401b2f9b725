#include <cmath>

#include "core/judge/causes/causes.hpp"
#include "core/judge/history/history.hpp"
#include "core/judge/judge.hpp"
#include "core/store/two_runs.hpp"

namespace aorta {
namespace {

void add_causes(const Run& pair, LastingChange& change) {
  const auto judgement = judge_run(pair);
  const auto& before = judgement.cells.front();
  const auto& after = judgement.cells.back();
  if (before.kernels.empty() || after.kernels.empty() || change.kind != ChangeOrigin::objective) return;
  const auto kernels = attribute_change(before.kernels, after.kernels, pair.kernels);
  const auto goes_along = [&](double change_ns) { return (change_ns > 0) == (change.verdict == Verdict::worse); };
  if (before.time && after.time) {
    auto found = explain_change(pair, *before.time, *after.time, kernels);
    if (!found.causes.empty() && goes_along(found.time.candidate_ns - found.time.baseline_ns)) {
      change.explanation = std::move(found);
      return;
    }
  }
  double total = 0;
  double moved = 0;
  for (const auto& kernel : kernels)
    std::tie(total, moved) = std::tuple(total + kernel.before.total_ns, moved + kernel.delta_ns());
  if (kernels.empty() || !goes_along(moved) || std::abs(moved) <= pair.recipe.judging.threshold * total ||
      !goes_along(kernels.front().delta_ns()))
    return;
  const auto& chief = kernels.front();
  change.gpu_time_ratio = 1 + moved / total;
  change.chief_kernel = {named_change(pair, chief, moved), chief.delta_ns() / moved};
}

void add_bisect_command(const PastRun& before, const PastRun& after, bool has_other_cells, LastingChange& change) {
  const auto& good = before.digest.commit;
  const auto& bad = after.digest.commit;
  if (change.verdict != Verdict::worse) return;
  if (good == bad || !good || !bad) {
    change.bisectable = good && bad ? Bisectable::same_commit : Bisectable::no_commit;
    return;
  }
  const bool is_clean = !before.digest.has_uncommitted_changes && !after.digest.has_uncommitted_changes;
  change.bisectable = is_clean ? Bisectable::yes : Bisectable::uncommitted_changes;
  Strings words{"aorta",
                "bisect",
                good->substr(0, 12),
                bad->substr(0, 12),
                "--recipe",
                absolute_path(is_folder(after.path) ? path_join(after.path, resolved_recipe_name) : after.path)};
  if (has_other_cells) words.insert(words.end(), {"--cell", change.cell});
  if (change.kind == ChangeOrigin::kernel) words.insert(words.end(), {"--kernel", "\\Q" + change.metric.name});
  if (change.kind != ChangeOrigin::kernel) words.insert(words.end(), {"--objective", change.metric.name});
  change.bisect_command = std::move(words);
}

}  // namespace

void explain_lasting_change(const std::vector<PastRun>& runs, Run before, Run after, LastingChange& change) {
  const bool has_other_cells = after.cells.size() > 1 || after.recipe.steering.search;
  for (auto* run : {&before, &after}) {
    std::erase_if(run->cells, [&](const StoredCell& cell) { return cell.cell.name != change.cell; });
    run->recordings.clear();
    if (run->cells.empty())
      fail("{} has no cell {}", runs[run == &before ? change.before : change.at].path, change.cell);
  }
  const auto pair = join_runs(before, "before", after, "after");
  add_causes(pair, change);
  std::ranges::copy_if(pair.environment_differences, std::back_inserter(change.differences),
                       [](const EnvironmentDifference& each) {
                         return !each.name.starts_with("git.") && each.name != "host.name" &&
                                each.name != "host.memory_gib" && !each.name.ends_with("_VISIBLE_DEVICES");
                       });
  add_bisect_command(runs[change.before], runs[change.at], has_other_cells, change);
}

}  // namespace aorta
