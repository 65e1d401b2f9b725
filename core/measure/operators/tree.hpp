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

// One process's launches and ranges. They come in any order, so all are held until it closes.
struct OperatorRecords {
  struct Launch {
    aorta_dispatch dispatch;
    std::uint64_t number = 0;
  };
  std::vector<Launch> launches;
  std::vector<aorta_range> ranges;

  void merge(OperatorRecords&& other);
};

// Kernels under the operators that launched them. A kernel belongs to the markers that enclose its launching call on
// that call's thread; where no call was recorded, to the marker with its correlation id.
class OperatorTree {
 public:
  OperatorTree(const Filter& filter, const NameTable& names) : filter_(filter), names_(names) {}

  void add_process(OperatorRecords records);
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
  };

  std::size_t child_of(std::size_t parent, const std::string& name, const std::string& source);
  std::size_t branch_of_marker(std::size_t enclosing, aorta_name text);
  std::unordered_map<std::uint64_t, std::size_t> branches_by_correlation(std::vector<aorta_range> ranges);
  void credit(std::size_t branch, const aorta_dispatch& dispatch);
  Strings path_of(std::size_t branch) const;
  void list_below(std::size_t parent, std::vector<OperatorRow>& rows);

  const Filter& filter_;
  const NameTable& names_;
  std::vector<Branch> branches_{{""}};  // the first is the root
  std::map<std::pair<std::size_t, aorta_name>, std::size_t> known_markers_;
  std::map<std::string, Tally> by_name_;
  Tally all_;
  Tally attributed_;
};

}  // namespace aorta
