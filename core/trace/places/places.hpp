#pragma once

#include <map>

#include "core/model/facts/findings.hpp"
#include "core/trace/links/call_stacks.hpp"
#include "core/trace/places/peaks.hpp"

namespace aorta {

// Adds up time by module, by the user's own source, and by operator and shape.
class Places {
 public:
  explicit Places(const CallStacks& stacks) : stacks_(stacks) {}

  void add_work(const CallSite& site, double ns, double launches = 1);
  void add_host_time(const CallSite& site, double ns);

  // Each has the largest first.
  std::vector<ModuleRow> modules() const;
  std::vector<SourceRow> sources() const;
  std::vector<ShapeRow> shapes(const Peaks& peaks) const;

 private:
  struct OperatorCost : PlaceCost {
    double calls = 0;
    std::uint32_t last_call = 0;
  };

  PlaceCost& cost_of_frame(const CallSite& site);

  const CallStacks& stacks_;
  std::unordered_map<std::uint64_t, PlaceCost> by_frame_;  // and by outermost operator
  std::unordered_map<std::uint32_t, OperatorCost> by_worker_;
};

// The user's function, the module and the operator.
Where where_is(const CallStacks& stacks, const CallSite& site);

}  // namespace aorta
