#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/measure/names.hpp"
#include "core/measure/series.hpp"
#include "core/model/summary.hpp"
#include "core/recipe/filter.hpp"
#include "core/trace/links/call_stacks.hpp"
#include "core/trace/operators/marker_text.hpp"

namespace aorta {

// Kernels under the operators that launched them. A kernel belongs to the markers that enclose its launching call on
// that call's thread; where no call was recorded, to the marker with its correlation id.
class OperatorTree {
 public:
  OperatorTree(const Filter& filter, const NameTable& names, const CallStacks& stacks)
      : filter_(filter), names_(names), stacks_(stacks) {}

  struct Launch {
    std::uint32_t process;
    std::int32_t device;
    aorta_name name;
    std::int64_t length_ns;  // -1 if untimed
  };

  // In order of time.
  void credit(const CallSite& site, const Launch& launch);
  // The operators come parents before children, and longest first.
  void add_to_summary(Summary& summary, Strings& warnings);

 private:
  struct Branch {
    std::string name;
    std::string source{};
    std::size_t parent = 0;
    std::size_t depth = 0;
    bool is_chosen = false;  // by the filter's globs, itself or through a parent
    Series series{};
    std::map<aorta_name, Tally> kernels{};  // launched by this operator itself
    std::map<std::pair<std::string, std::string>, std::size_t> children{};
    std::map<aorta_name, Tally> shapes{};
    double flops = 0;
    double flops_ns = 0;
    std::uint32_t last_counted_call = 0;
  };

  std::size_t child_of(std::size_t parent, const std::string& name, const std::string& source);
  std::size_t branch_of_marker(std::size_t enclosing, aorta_name text);
  std::size_t branch_of_node(std::uint32_t node);
  bool passes_filter(const Launch& launch);
  Strings path_of(std::size_t branch) const;
  void list_below(std::size_t parent, std::vector<OperatorRow>& rows);

  const Filter& filter_;
  const NameTable& names_;
  const CallStacks& stacks_;
  std::vector<Branch> branches_{{""}};  // the first is the root
  std::map<std::pair<std::size_t, aorta_name>, std::size_t> known_markers_;
  std::vector<std::size_t> branches_of_nodes_;  // 0 until it is known
  std::map<std::tuple<std::uint32_t, std::int32_t, aorta_name>, std::uint64_t>
      launch_numbers_;  // 0 if it is not chosen
  bool filtered_any_ = false;
  std::map<std::string, Tally> by_name_;
  Tally all_;
  Tally attributed_;
};

}  // namespace aorta
