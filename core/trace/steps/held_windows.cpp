#include "core/trace/steps/held_windows.hpp"

#include <cmath>
#include <map>

namespace aorta {

namespace {

// Held steps stand for all if their mean is this near.
constexpr double near_enough = 0.03;
// Further off than this they do not, and so their replay must be seen not to fit.
constexpr double too_far_off = 0.1;
constexpr std::size_t most_starts_tried = 5000;

double mean_ns_of(const StepEdges& steps, StepSpan span) {
  return static_cast<double>(steps.edges_ns[span.first + span.count] - steps.edges_ns[span.first]) /
         static_cast<double>(span.count);
}

double mean_steady_ns(const StepEdges& steps) {
  double sum_ns = 0;
  double count = 0;
  for (std::size_t step = steps.steady_from; step < steps.steady_to; ++step) {
    if (!steps.counts(step)) continue;
    sum_ns += mean_ns_of(steps, {step, 1});
    ++count;
  }
  return count > 0 ? sum_ns / count : 0;
}

StepSpan longest_steady_run(const StepEdges& steps) {
  StepSpan longest;
  for (std::size_t step = steps.steady_from, run = 0; step < steps.steady_to; ++step) {
    run = steps.counts(step) ? run + 1 : 0;
    if (run > longest.count) longest = {step + 1 - run, run};
  }
  // Without markers, only the next step's first launch tells where one ends on the host.
  if (steps.markers.empty() && longest.count > 1 && longest.first + longest.count == steps.count()) --longest.count;
  return longest;
}

}  // namespace

StepSpan choose_held_steps(const StepEdges& steps, std::size_t usual, std::size_t most) {
  const auto run = longest_steady_run(steps);
  StepSpan best{run.first, std::min(run.count, std::max(usual / steps.cycle, std::size_t{1}) * steps.cycle)};
  if (best.count == run.count) return best;
  const double mean_ns = mean_steady_ns(steps);
  const auto miss = [&](StepSpan span) { return std::abs(mean_ns_of(steps, span) / mean_ns - 1); };
  const auto stride = 1 + run.count / most_starts_tried;
  for (auto count = best.count; count <= std::min(std::max(most, best.count), run.count); count += steps.cycle) {
    for (auto first = run.first; first + count <= run.first + run.count; first += stride) {
      if (miss(best) <= near_enough) return best;
      if (miss({first, count}) < miss(best)) best = {first, count};
    }
  }
  return best;
}

WindowChooser::WindowChooser(const StepEdges& steps, StepSpan chosen)
    : steps_(chosen.count), mean_step_ns_(mean_steady_ns(steps)) {
  const auto first = chosen.first;
  if (steps_ == 0) return;
  const auto end = first + steps_;
  from_ns_ = steps.edges_ns[first];
  to_ns_ = steps.edges_ns[end];
  if (!steps.markers.empty())
    marked_ = {steps.markers[first].first, end < steps.count()
                                               ? std::max(steps.markers[end].first, steps.markers[end - 1].second)
                                               : steps.markers[end - 1].second};
}

void WindowChooser::add(const GpuEvent& event, const Origin* origin) {
  process_ = event.process;
  if (event.start_ns < from_ns_) return;
  const bool is_inside = event.start_ns < to_ns_;
  if (is_inside) {
    first_start_ns_ = std::min(first_start_ns_, event.start_ns);
    last_end_ns_ = std::max(last_end_ns_, event.end_ns());
  }
  auto& launch_ns = is_inside ? first_launch_ns_ : next_launch_ns_;
  if (origin != nullptr && origin->is_call && (!event.is_copy || steps_ == 0))
    launch_ns = std::min(launch_ns, origin->start_ns);
}

HeldWindow WindowChooser::window() const {
  auto step_ns = steps_ > 0 ? static_cast<double>(to_ns_ - from_ns_) / static_cast<double>(steps_)
                            : static_cast<double>(last_end_ns_ - first_start_ns_);
  if (steps_ > 0 && std::abs(step_ns / mean_step_ns_ - 1) > too_far_off) step_ns = mean_step_ns_;
  // A lone step also has what the host does before its first launch and after its last kernel.
  if (marked_)
    return {process_, marked_->first, marked_->second,
            steps_ == 1 ? std::max(step_ns, static_cast<double>(marked_->second - marked_->first)) : step_ns};
  if (first_launch_ns_ == INT64_MAX) return {process_, first_start_ns_, last_end_ns_, step_ns};
  return {process_, first_launch_ns_, std::min(next_launch_ns_, last_end_ns_), step_ns};
}

std::pair<std::vector<HeldWindow>, std::size_t> windows_of_host_steps(const EventLog& log, Meanings& meanings,
                                                                      std::size_t most_steps) {
  std::map<std::uint32_t, std::vector<HostEvent>> markers;
  for (SortedLog<HostEvent>::Reader reader(log.host()); reader.peek() != nullptr; reader.pop()) {
    const auto& event = *reader.peek();
    if (!log.counts(event) || !meanings.of(event).marks_step) continue;
    auto& own = markers[log.processes()[event.process].same_as];
    if (own.size() <= most_steps && (own.empty() || event.start_ns >= own.back().end_ns)) own.push_back(event);
  }
  if (markers.empty()) return {};
  const auto& [process, own] =
      *std::ranges::max_element(markers, {}, [](const auto& each) { return each.second.size(); });
  const auto kept = std::span(own).subspan(own.size() > 1 ? 1 : 0);
  const auto length_ns = static_cast<double>(kept.back().end_ns - kept.front().start_ns);
  return {{{process, kept.front().start_ns, kept.back().end_ns, length_ns / static_cast<double>(kept.size())}},
          kept.size()};
}

}  // namespace aorta
