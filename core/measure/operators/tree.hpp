#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/measure/names.hpp"
#include "core/measure/operators/marker_text.hpp"
#include "core/measure/series.hpp"
#include "core/model/summary.hpp"
#include "core/recipe/filter.hpp"

namespace aorta {

// Kernels under the operators that launched them. A kernel belongs to the markers that enclose its launching call on
// that call's thread; where no call was recorded, to the marker with its correlation id.
class OperatorTree {
 public:
  OperatorTree(const Filter& filter, const NameTable& names) : filter_(filter), names_(names) {}

  // The markers that are open at some point of a thread.
  struct CallSite {
    std::uint32_t branch = 0;
    aorta_name shapes = 0;  // of the innermost
    // The call of an operator whose work is known, if there is one around it.
    std::uint32_t counted_branch = 0;
    std::uint32_t counted_call = 0;
    double flops = 0;
  };

  struct Launch {
    std::uint32_t process;
    std::int32_t device;
    aorta_name name;
    std::int64_t length_ns;  // -1 if untimed
  };

  CallSite enter(CallSite enclosing, aorta_name marker, aorta_name shapes, aorta_name scalars);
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
  bool passes_filter(const Launch& launch);
  Strings path_of(std::size_t branch) const;
  void list_below(std::size_t parent, std::vector<OperatorRow>& rows);

  const Filter& filter_;
  const NameTable& names_;
  std::vector<Branch> branches_{{""}};  // the first is the root
  std::map<std::pair<std::size_t, aorta_name>, std::size_t> known_markers_;
  std::map<std::tuple<aorta_name, aorta_name, aorta_name>, double> known_flops_;
  std::uint32_t counted_calls_ = 0;
  std::map<std::tuple<std::uint32_t, std::int32_t, aorta_name>, std::uint64_t>
      launch_numbers_;  // 0 if it is not chosen
  bool filtered_any_ = false;
  std::map<std::string, Tally> by_name_;
  Tally all_;
  Tally attributed_;
};

}  // namespace aorta
