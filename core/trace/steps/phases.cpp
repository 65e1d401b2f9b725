#include "core/trace/steps/phases.hpp"

#include <numeric>

namespace aorta {
namespace {

// With more, the steps differ in degree and not in kind, as with batches of many lengths.
constexpr std::size_t most_kinds = 6;
// A class of work sets two steps apart if it takes this share of one, and the other has far fewer launches of it.
constexpr float telling_share = 0.02F;
constexpr float telling_launch_ratio = 2;
// Other kernels that take this much longer do other work, as a prompt's do beside a token's.
constexpr float telling_time_ratio = 3;

float busy_ns(const StepContent& step) { return std::accumulate(step.ns.begin(), step.ns.end(), 0.0F); }

// The class that `one` has much more of, if there is any.
std::optional<std::size_t> extra_class(const StepContent& one, const StepContent& other) {
  std::optional<std::size_t> largest;
  const auto extra_ns = [&](std::size_t index) { return one.ns.at(index) - other.ns.at(index); };
  for (std::size_t index = 0; index < one.ns.size(); ++index) {
    const bool is_extra = one.launches.at(index) >= telling_launch_ratio * other.launches.at(index) &&
                          extra_ns(index) > telling_share * busy_ns(one);
    if (is_extra && (!largest || extra_ns(index) > extra_ns(*largest))) largest = index;
  }
  return largest;
}

bool are_of_a_kind(const StepContent& one, const StepContent& other) {
  if (one.signature == other.signature) return true;
  const auto [shorter, longer] = std::minmax({busy_ns(one), busy_ns(other)});
  return longer < telling_time_ratio * shorter && !extra_class(one, other) && !extra_class(other, one);
}

std::string name_beside(const StepContent& kind, const StepContent& usual, const Strings& class_names) {
  if (const auto more = extra_class(kind, usual)) return text_of("step with more {} work", class_names.at(*more));
  if (const auto less = extra_class(usual, kind)) return text_of("step with less {} work", class_names.at(*less));
  return busy_ns(kind) > busy_ns(usual) ? "long step" : "short step";
}

StepKinds kinds_by_markers(std::span<const StepContent> steps) {
  StepKinds kinds{.are_marked = true};
  for (const auto& step : steps) {
    append_unique(kinds.names, name_of(step.phase));
    kinds.of_step.push_back(
        static_cast<std::uint8_t>(std::ranges::find(kinds.names, name_of(step.phase)) - kinds.names.begin()));
  }
  return kinds;
}

}  // namespace

StepKinds find_step_kinds(std::span<const StepContent> steps, const Strings& class_names) {
  if (std::ranges::any_of(steps, [](const StepContent& step) { return step.phase != ServingPhase::none; }))
    return kinds_by_markers(steps);
  std::vector<std::vector<std::size_t>> groups;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const auto group = std::ranges::find_if(
        groups, [&](const auto& members) { return are_of_a_kind(steps[members.front()], steps[at]); });
    if (group == groups.end() && groups.size() == most_kinds)
      return {{"step"}, std::vector<std::uint8_t>(steps.size())};
    (group != groups.end() ? *group : groups.emplace_back()).push_back(at);
  }
  // Of two that are as common, the later is the usual one, and the earlier may be the warm-up.
  std::ranges::sort(groups, std::greater(),
                    [](const auto& members) { return std::pair(members.size(), members.back()); });
  StepKinds kinds{.of_step = std::vector<std::uint8_t>(steps.size())};
  for (const auto& members : groups) {
    auto name =
        kinds.names.empty() ? "step" : name_beside(steps[members.front()], steps[groups.front().front()], class_names);
    if (contains(kinds.names, name)) name += text_of(" ({})", kinds.names.size() + 1);
    for (const auto at : members) kinds.of_step[at] = static_cast<std::uint8_t>(kinds.names.size());
    kinds.names.push_back(name);
  }
  return kinds;
}

}  // namespace aorta
