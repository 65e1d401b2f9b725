#include "core/cli/past_runs.hpp"

#include <set>

#include "core/judge/judge.hpp"
#include "core/report/digest.hpp"
#include "core/sweep/policies.hpp"
#include "support/console.hpp"
#include "support/file_version.hpp"

namespace aorta {
namespace {

constexpr int deepest_search = 6;

void find_runs_below(const std::string& path, int depth, Strings& found) {
  // An empty one is what a failed copy leaves, and is to be named.
  const bool is_summary = (depth == 0 || lower(path).ends_with(".json")) &&
                          (is_summary_file(path) || (is_regular_file(path) && file_size(path) == 0));
  if (is_summary || is_run_directory(path)) return found.push_back(path);
  for (const auto& name : depth < deepest_search && is_folder(path) ? list_folder(path) : Strings()) {
    if (!name.starts_with('.')) find_runs_below(path_join(path, name), depth + 1, found);
  }
}

// A sweep removes its summary when it starts, so one that is there is whole.
std::optional<std::string> summary_of(const std::string& path) {
  const auto own = is_folder(path) ? path_join(path, summary_name) : path;
  return is_regular_file(own) ? std::optional(own) : std::nullopt;
}

std::optional<RunDigest> digest_at(const std::string& path) {
  if (const auto summary = summary_of(path)) return read_run_digest(*summary);
  if (const auto recipe = read_manifest(path).recipe; !recipe["bisect"].is_null() || !recipe["try"].is_null())
    return std::nullopt;
  const auto run = open_run(path);
  return digest_of(run, judge_run(run));
}

// The last part of its path that tells the runs apart, or else the whole path.
void name_runs(std::vector<PastRun>& runs) {
  const auto name_at = [](const PastRun& run, std::size_t from_end) {
    auto parts = split(absolute_path(run.path), "/");
    std::erase(parts, ".");
    if (parts.back() == summary_name) parts.pop_back();
    const auto& name = parts[parts.size() - 1 - std::min(from_end, parts.size() - 1)];
    return name.ends_with(".json") ? name.substr(0, name.size() - 5) : name;
  };
  for (std::size_t from_end = 0; from_end <= deepest_search; ++from_end) {
    std::set<std::string> names;
    for (auto& run : runs) names.insert(run.name = name_at(run, from_end));
    if (names.size() == runs.size()) return;
  }
  for (auto& run : runs) run.name = run.path;
}

}  // namespace

PastRuns find_past_runs(const Strings& paths, Strings& warnings) {
  Strings found;
  for (const auto& path : paths) {
    if (!path_exists(path)) throw UsageError(text_of("there is no file or folder '{}'", path));
    const auto before = found.size();
    find_runs_below(path, 0, found);
    if (found.size() == before) warnings.push_back(text_of("{} holds no run", path));
  }
  std::vector<PastRun> runs;
  Strings unreadable;
  for (const auto& path : found) {
    try {
      if (auto digest = digest_at(path)) runs.push_back({"", path, std::move(*digest)});
    } catch (const Error& error) {
      warnings.push_back(text_of("{} is left out: {}", path, error.what()));
      unreadable.push_back(path);
    }
  }
  const auto moment = [](const PastRun& run) {
    return std::tie(run.digest.time, run.digest.started_at_us, run.digest.id);
  };
  std::ranges::stable_sort(runs, {}, moment);
  runs.erase(std::ranges::unique(runs, {}, moment).begin(), runs.end());
  name_runs(runs);
  const auto written = [](const std::string& path) {
    return or_none(stamp_of(summary_of(path).value_or(path_join(path, manifest_name)))).changed_ns;
  };
  std::erase_if(unreadable,
                [&](const std::string& path) { return runs.empty() || written(path) < written(runs.back().path); });
  return {std::move(runs), unreadable.empty() ? std::nullopt : std::optional(unreadable.back())};
}

Run open_past_run(const PastRun& run) {
  const auto summary = summary_of(run.path);
  return summary ? read_summarised_run(*summary) : open_run(run.path);
}

}  // namespace aorta
