#include "core/measure/operators/tree.hpp"

#include <fnmatch.h>

#include "core/measure/launches.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

// Far beyond any model. Ranges that are opened and never closed must not make a chain without end.
constexpr std::size_t deepest_operator = 100;

Tally tally_of(const aorta_dispatch& dispatch) {
  const bool timed = (dispatch.flags & AORTA_DISPATCH_UNTIMED) == 0;
  return {.calls = 1, .untimed_calls = timed ? 0U : 1U, .total_ns = timed ? dispatch.end_ns - dispatch.start_ns : 0};
}

std::vector<TallyRow> tally_rows(std::vector<std::pair<std::string, Tally>> tallies) {
  std::ranges::sort(tallies, [](const auto& a, const auto& b) {
    return std::tie(b.second.total_ns, a.first) < std::tie(a.second.total_ns, b.first);
  });
  std::vector<TallyRow> rows;
  for (const auto& [name, tally] : tallies) rows.push_back({name, tally.known_calls(), tally.known_total()});
  return rows;
}

}  // namespace

void OperatorRecords::merge(OperatorRecords&& other) {
  launches.insert(launches.end(), other.launches.begin(), other.launches.end());
  ranges.insert(ranges.end(), other.ranges.begin(), other.ranges.end());
  other = {};
}

Strings OperatorTree::path_of(std::size_t branch) const {
  Strings path;
  for (; branch != 0; branch = branches_[branch].parent) path.insert(path.begin(), branches_[branch].name);
  return path;
}

std::size_t OperatorTree::child_of(std::size_t parent, const std::string& name, const std::string& source) {
  if (branches_[parent].depth == deepest_operator) return parent;
  const auto [entry, is_new] = branches_[parent].children.try_emplace({name, source}, branches_.size());
  const auto index = entry->second;
  if (!is_new) return index;
  branches_.push_back({name, source, parent, branches_[parent].depth + 1});
  const auto path = join(path_of(index), "/");
  const auto matches = [&](const std::string& glob) {
    return glob == "all" || ::fnmatch(glob.c_str(), name.c_str(), 0) == 0 ||
           ::fnmatch(glob.c_str(), path.c_str(), 0) == 0;
  };
  branches_[index].is_chosen =
      filter_.operators.empty() || branches_[parent].is_chosen || std::ranges::any_of(filter_.operators, matches);
  return index;
}

std::size_t OperatorTree::branch_of_marker(std::size_t enclosing, aorta_name text) {
  const auto [entry, is_new] = known_markers_.try_emplace({enclosing, text});
  if (!is_new) return entry->second;
  const auto marker = parse_operator_marker(names_.text(text));
  auto branch = marker.is_whole_path ? 0 : enclosing;
  // Only the outermost operators are told apart by where they were called.
  for (const auto& name : marker.path) branch = child_of(branch, name, branch == 0 ? marker.source : "");
  return entry->second = branch;
}

std::unordered_map<std::uint64_t, std::size_t> OperatorTree::branches_by_correlation(std::vector<aorta_range> ranges) {
  // On each thread by start. Of two that start together the longer is outside, and a marker is outside a call.
  std::ranges::sort(ranges, [](const aorta_range& a, const aorta_range& b) {
    return std::tie(a.thread_id, a.start_ns, b.kind, b.end_ns) < std::tie(b.thread_id, b.start_ns, a.kind, a.end_ns);
  });
  std::unordered_map<std::uint64_t, std::size_t> of_calls;
  std::unordered_map<std::uint64_t, std::size_t> of_markers;
  std::vector<std::pair<const aorta_range*, std::size_t>> open;
  for (const auto& range : ranges) {
    while (!open.empty() &&
           (open.back().first->thread_id != range.thread_id || open.back().first->end_ns <= range.start_ns)) {
      open.pop_back();
    }
    const auto enclosing = open.empty() ? 0 : open.back().second;
    if (range.kind == AORTA_KIND_MARKER) {
      of_markers[range.correlation_id] = open.emplace_back(&range, branch_of_marker(enclosing, range.name)).second;
    } else {
      of_calls.try_emplace(range.correlation_id, enclosing);
    }
  }
  of_calls.merge(of_markers);
  of_calls.erase(0);
  return of_calls;
}

void OperatorTree::credit(std::size_t branch, const aorta_dispatch& dispatch) {
  const auto tally = tally_of(dispatch);
  all_.merge(tally);
  if (branch == 0) return;
  attributed_.merge(tally);
  if (!branches_[branch].is_chosen) return;
  branches_[branch].kernels[dispatch.name].merge(tally);
  std::vector<std::string_view> credited;  // an operator may call itself
  for (; branch != 0; branch = branches_[branch].parent) {
    auto& each = branches_[branch];
    if (tally.untimed_calls > 0) each.series.add_untimed();
    if (tally.untimed_calls == 0) each.series.add(tally.total_ns);
    each.series.save_memory();
    if (!each.is_chosen || contains(credited, each.name)) continue;
    credited.push_back(each.name);
    by_name_[each.name].merge(tally);
  }
}

void OperatorTree::add_process(OperatorRecords records) {
  keep_filtered_launches(records.launches, filter_, names_);
  const auto branches = branches_by_correlation(std::move(records.ranges));
  for (const auto& launch : records.launches) {
    const auto branch = branches.find(launch.dispatch.correlation_id);
    credit(branch != branches.end() ? branch->second : 0, launch.dispatch);
  }
}

void OperatorTree::list_below(std::size_t parent, std::vector<OperatorRow>& rows) {
  std::vector<std::size_t> children;
  for (const auto& child : branches_[parent].children) {
    if (branches_[child.second].series.tally().calls > 0) children.push_back(child.second);
  }
  std::ranges::stable_sort(children, std::greater(),
                           [&](std::size_t index) { return branches_[index].series.tally().total_ns; });
  for (const auto index : children) {
    auto& branch = branches_[index];
    std::vector<std::pair<std::string, Tally>> kernels;
    for (const auto& [name, tally] : branch.kernels) kernels.emplace_back(names_.text(name), tally);
    rows.push_back({branch.series.row(branch.name, all_), join(path_of(index), "/"), branch.depth - 1, branch.source,
                    tally_rows(std::move(kernels))});
    list_below(index, rows);
  }
}

void OperatorTree::add_to_summary(Summary& summary, Strings& warnings) {
  if (all_.calls == 0) return;
  auto& rows = summary.profile.operators.emplace();
  list_below(0, rows);
  if (attributed_.calls == 0) {
    warnings.emplace_back(
        "no kernel was launched inside a marker, so there are no operators. Record with --operators, and run a Python "
        "script that uses PyTorch or Triton.");
  } else if (rows.empty()) {
    Strings known;
    for (const auto& branch : branches_) {
      if (branch.depth > 0 && known.size() < 200) append_unique(known, branch.name);
    }
    warnings.push_back(text_of("the operator filter matches nothing.{} The operators include: {}",
                               did_you_mean(filter_.operators.front(), known), abbreviate(join(known, ", "), 300)));
  }
  summary.operator_totals = tally_rows({by_name_.begin(), by_name_.end()});
  summary.profile.operator_coverage = attributed_.share_of(all_);
}

}  // namespace aorta
