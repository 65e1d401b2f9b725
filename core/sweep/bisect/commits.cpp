#include "core/sweep/bisect/commits.hpp"

#include <cmath>

#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

std::string short_hash(const std::string& hash) { return hash.substr(0, 12); }

}  // namespace

SuspectCommits::SuspectCommits(Cell model, std::string good, std::vector<Commit> commits, std::string worktrees,
                               std::string below_top)
    : model_(std::move(model)),
      good_(std::move(good)),
      commits_(std::move(commits)),
      worktrees_(std::move(worktrees)),
      below_top_(std::move(below_top)) {
  for (const auto& commit : commits_) {
    places_[short_hash(commit.hash)] = parents_.size();
    auto& parents = parents_.emplace_back();
    for (const auto& parent : commit.parents) {
      if (const auto place = places_.find(short_hash(parent)); place != places_.end()) parents.push_back(place->second);
    }
  }
}

Cell SuspectCommits::cell_of(const std::string& hash) const {
  auto cell = model_;
  cell.name = short_hash(hash);
  cell.folder = path_join(worktrees_, cell.name) + (below_top_.empty() ? "" : "/" + below_top_);
  cell.settings = {{"revision", hash}};
  return cell;
}

SuspectCommits::Set SuspectCommits::ancestors_among(const Set& set, std::size_t commit) const {
  Set found(set.size());
  found[commit] = set[commit];
  for (auto at = commit + 1; at-- > 0;) {
    if (!found[at]) continue;
    for (const auto parent : parents_[at]) found[parent] = set[parent];
  }
  return found;
}

// The commit that clears most of the others whichever way it turns out. Commits that do not build come in stretches,
// so after one the choice moves well away from it.
std::optional<std::size_t> SuspectCommits::middle_of(const Set& left, const Set& skipped, std::size_t bad) const {
  const auto total = static_cast<double>(std::ranges::count(left, true));
  double skips = 0;
  for (std::size_t at = 0; at < left.size(); ++at) skips += left[at] && skipped[at] ? 1 : 0;
  constexpr double golden_step = 0.618034;
  const double aim = total * std::fmod(0.5 + skips * golden_step, 1);
  std::vector<double> behind(left.size());
  std::optional<std::size_t> best;
  for (std::size_t at = 0; at < bad && !(best && std::abs(behind[*best] - aim) <= 0.5); ++at) {
    if (!left[at]) continue;
    const auto& parents = parents_[at];
    behind[at] = parents.size() > 1 ? static_cast<double>(std::ranges::count(ancestors_among(left, at), true))
                                    : 1 + (parents.empty() ? 0 : behind[parents.front()]);
    if (!skipped[at] && (!best || std::abs(behind[at] - aim) < std::abs(behind[*best] - aim))) best = at;
  }
  return best;
}

Narrowing SuspectCommits::follow(const std::vector<BisectionStep>& steps) const {
  Set left(commits_.size(), true);
  Set skipped(commits_.size());
  auto bad = commits_.size() - 1;
  auto good = good_;
  for (const auto& step : steps) {
    const auto at = places_.at(step.cell);
    skipped[at] = step.outcome == Likeness::skipped;
    if (skipped[at]) continue;
    const auto behind = ancestors_among(left, at);
    for (std::size_t each = 0; each < left.size(); ++each)
      left[each] = left[each] && behind[each] == (step.outcome == Likeness::bad);
    if (step.outcome == Likeness::bad) bad = at;
    if (step.outcome == Likeness::good) good = commits_[at].hash;
  }
  Narrowing narrowing{.good = cell_of(good), .bad = cell_of(commits_[bad].hash)};
  std::vector<Culprit> described;
  for (std::size_t at = 0; at < left.size(); ++at) {
    if (!left[at]) continue;
    narrowing.left.push_back(commits_[at].hash);
    described.push_back({short_hash(commits_[at].hash), commits_[at].subject, commits_[at].parents.size() > 1});
  }
  if (const auto middle = middle_of(left, skipped, bad)) {
    narrowing.next = cell_of(commits_[*middle].hash);
    return narrowing;
  }
  const auto& parents = commits_[bad].parents;
  narrowing.is_found = narrowing.left.size() == 1;
  if (narrowing.is_found && !parents.empty()) narrowing.good = cell_of(parents.front());
  narrowing.found = std::move(described);
  narrowing.suspects_at_first = commits_.size();
  return narrowing;
}

}  // namespace aorta
