#include "core/explain/profiler_cost.hpp"

#include "support/averages.hpp"

namespace aorta {
namespace {

// The time from an operator's start to that of the first one inside it is mostly the profiler's, and so measures how
// fast it is on this host. These multiples of it were fitted on training and decoding jobs on an H100.
constexpr double leads_for_an_operator = 3;
constexpr double leads_for_a_frame = 0.5;
// A line that aorta's own recorder follows is an operator to the profiler, and a call of Python besides.
constexpr double leads_for_a_line = 2;
constexpr double usual_lead_ns = 1500;
// Without operators, all that a profiler adds is inside the launches.
constexpr double share_of_a_launch = 0.3;

}  // namespace

ProfilerCost estimate_profiler_cost(const LinkedRank& rank, const CallStacks& stacks, const Delays& delays) {
  std::vector<double> leads;
  bool has_operators = false;
  bool has_lines = false;
  std::uint32_t before = 0;
  const HostStretch* entered = nullptr;  // an operator, if nothing has happened in it since
  for (const auto& stretch : rank.stretches) {
    has_lines |= stacks.frame(stretch.site.frame).kind == AORTA_FRAME_LINE;
    if (stretch.begins_with_a_frame) continue;
    const auto& node = stacks.op(stretch.site.op);
    const bool enters = node.outermost != 0 && node.parent == before;
    if (enters && entered != nullptr) leads.push_back(static_cast<double>(stretch.start_ns - entered->start_ns));
    has_operators |= enters;
    entered = enters ? &stretch : nullptr;
    before = stretch.site.op;
  }
  const double lead = leads.empty() ? usual_lead_ns : median_of(leads);
  return {leads_for_an_operator * lead, (has_lines ? leads_for_a_line : leads_for_a_frame) * lead,
          has_operators ? 0 : share_of_a_launch * delays.launch_ns};
}

}  // namespace aorta
