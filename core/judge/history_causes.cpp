#include <cmath>

#include "core/judge/causes.hpp"
#include "core/judge/history.hpp"
#include "core/judge/judge.hpp"
#include "core/judge/two_runs.hpp"
#include "core/judge/wording.hpp"
#include "support/display.hpp"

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
    const auto found = explain_change(pair, *before.time, *after.time, kernels);
    if (!found.text.empty() && goes_along(found.time.candidate_ns - found.time.baseline_ns)) {
      change.causes = found.causes;
      change.text += " " + found.text;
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
  change.causes.push_back({Cause::kernel, pair.kernels[chief.kernel], chief.delta_ns(), chief.delta_ns() / moved});
  change.text += text_of(" GPU time is {}, chiefly from {}.", change_text(1 + moved / total, {}, {}),
                         describe_kernel_change(pair, chief));
}

void add_bisect_command(const PastRun& before, const PastRun& after, bool has_other_cells, LastingChange& change) {
  const auto& good = before.digest.commit;
  const auto& bad = after.digest.commit;
  if (change.verdict != Verdict::worse) return;
  if (good == bad || !good || !bad) {
    change.text += good && bad ? " The commit is the same on both sides." : " The runs record no commit to bisect.";
    return;
  }
  if (before.digest.has_uncommitted_changes || after.digest.has_uncommitted_changes)
    change.text += " The checkout had uncommitted changes.";
  Strings words{"aorta",
                "bisect",
                good->substr(0, 12),
                bad->substr(0, 12),
                "--recipe",
                absolute_path(is_folder(after.path) ? path_join(after.path, resolved_recipe_name) : after.path)};
  if (has_other_cells) words.insert(words.end(), {"--cell", change.cell});
  if (change.kind == ChangeOrigin::kernel) words.insert(words.end(), {"--kernel", "\\Q" + change.name});
  if (change.kind != ChangeOrigin::kernel) words.insert(words.end(), {"--objective", change.name});
  change.bisect = shell_words(words);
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
  Strings others;
  for (const auto& [name, old, now] : change.differences)
    others.push_back(text_of("{} ({} to {})", name.starts_with("stack.") ? name.substr(6) : name, abbreviate(old, 50),
                             abbreviate(now, 50)));
  if (!others.empty()) change.text += text_of(" What changed with it: {}.", list_words(others, 4));
  add_bisect_command(runs[change.before], runs[change.at], has_other_cells, change);
}

}  // namespace aorta
