#include "core/trace/operators/tree.hpp"

#include <fnmatch.h>

#include "support/format.hpp"

namespace aorta {
namespace {

// Far beyond any model. Ranges that are opened and never closed must not make a chain without end.
constexpr std::size_t deepest_operator = 100;

constexpr std::size_t most_shapes = 10;

Tally tally_of(std::int64_t length_ns) {
  return {.calls = 1, .untimed_calls = length_ns < 0 ? 1U : 0U, .total_ns = std::max<std::int64_t>(length_ns, 0)};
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

std::size_t OperatorTree::branch_of_node(std::uint32_t node) {
  if (node >= branches_of_nodes_.size()) branches_of_nodes_.resize(node + 1);
  if (node != 0 && branches_of_nodes_[node] == 0)
    branches_of_nodes_[node] = branch_of_marker(branch_of_node(stacks_.op(node).parent), stacks_.op(node).name);
  return branches_of_nodes_[node];
}

bool OperatorTree::passes_filter(const Launch& launch) {
  const auto [number, is_new] = launch_numbers_.try_emplace({launch.process, launch.device, launch.name});
  if (is_new ? filter_.keeps_name(names_.text(launch.name)) : number->second > 0) ++number->second;
  return number->second > 0 && filter_.keeps_launch(number->second);
}

void OperatorTree::credit(const CallSite& site, const Launch& launch) {
  if (!passes_filter(launch)) {
    filtered_any_ = true;
    return;
  }
  auto branch = branch_of_node(site.op);
  const auto& node = stacks_.op(site.op);
  const auto tally = tally_of(launch.length_ns);
  all_.merge(tally);
  if (branch == 0) return;
  attributed_.merge(tally);
  if (!branches_[branch].is_chosen) return;
  branches_[branch].kernels[launch.name].merge(tally);
  if (node.shapes != 0) branches_[branch].shapes[node.shapes].merge(tally);
  if (const double flops = stacks_.op(node.worker).flops; flops > 0) {
    auto& counted = branches_[branch_of_node(node.worker)];
    if (std::exchange(counted.last_counted_call, site.call) != site.call) counted.flops += flops;
    counted.flops_ns += static_cast<double>(tally.total_ns);
  }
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

void OperatorTree::list_below(std::size_t parent, std::vector<OperatorRow>& rows) {
  std::vector<std::size_t> children;
  for (const auto& child : branches_[parent].children) {
    if (branches_[child.second].series.tally().calls > 0) children.push_back(child.second);
  }
  std::ranges::stable_sort(children, std::greater(),
                           [&](std::size_t index) { return branches_[index].series.tally().total_ns; });
  for (const auto index : children) {
    auto& branch = branches_[index];
    const auto named = [&](const std::map<aorta_name, Tally>& tallies) {
      std::vector<std::pair<std::string, Tally>> list;
      for (const auto& [name, tally] : tallies) list.emplace_back(names_.text(name), tally);
      return tally_rows(std::move(list));
    };
    auto& row =
        rows.emplace_back(OperatorRow{branch.series.row(branch.name, all_), join(path_of(index), "/"), branch.depth - 1,
                                      branch.source, named(branch.kernels), named(branch.shapes)});
    row.shapes.resize(std::min(row.shapes.size(), most_shapes));
    // With some of its kernels left out, it would seem faster than it is.
    if (branch.flops_ns > 0 && !filtered_any_) row.tflops = branch.flops / branch.flops_ns / 1000;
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
