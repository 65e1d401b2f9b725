#include "core/measure/timeline/step_finder.hpp"

#include "core/model/steps.hpp"
#include "support/averages.hpp"

namespace aorta {

// A step ends with its last kernel. Its first says less: on another stream, that may start while an earlier step runs.
void StepFinder::add_to_its_step(const GpuEvent& event, Cause work, const Origin* origin) {
  const bool is_inside = origin != nullptr && origin->step > 0 && origin->is_in_step;
  if (work == Cause::copy) {
    if (is_inside) marked_copies_end_ns_ = std::max(marked_copies_end_ns_, event.end_ns());
    return;
  }
  // A launch from before the recording began has no record, and an earlier id.
  const bool is_earlier = !is_marked() || (event.correlation != 0 && event.correlation < least_marked_correlation_);
  if (origin == nullptr && !is_earlier) return;
  const std::size_t step = origin != nullptr ? origin->step : 0;
  if (step >= marked_.size()) marked_.resize(step + 1);
  auto& marked = marked_[step];
  marked.end_ns = std::max(marked.end_ns, event.end_ns());
  ++marked.launches;
  if (!is_inside) return;
  marked.inside_end_ns = std::max(marked.inside_end_ns, event.end_ns());
  ++marked.inside_launches;
  least_marked_correlation_ = std::min(least_marked_correlation_, event.correlation);
}

void StepFinder::add(const GpuEvent& event, Cause work, const Origin* origin) {
  if (!first_start_ns_) first_start_ns_ = kernels_end_ns_ = event.start_ns;
  add_to_its_step(event, work, origin);
  if (work == Cause::copy || is_marked()) return;
  computes_ |= work == Cause::kernel;
  if (launches_.size() == 2 * most_launches_)
    launches_.erase(launches_.begin(), launches_.begin() + static_cast<std::ptrdiff_t>(most_launches_));
  launches_.push_back({event.start_ns, kernels_end_ns_, static_cast<std::uint32_t>(event.length_ns / 1000),
                       static_cast<std::uint32_t>(event.correlation), event.name});
  kernels_end_ns_ = std::max(kernels_end_ns_, event.end_ns());
}

StepEdges StepFinder::by_markers() {
  while (marked_.back().inside_launches == 0) marked_.pop_back();
  // What follows the last marker is no part of a step.
  marked_.back().end_ns = marked_.back().inside_end_ns;
  marked_.back().launches = marked_.back().inside_launches;
  StepEdges steps{StepOrigin::markers, {first_start_ns_.value_or(0)}};
  std::vector<double> launches;
  for (const auto& marked : marked_) {
    if (marked.inside_launches > 0) {
      steps.edges_ns.push_back(steps.edges_ns.back());
      launches.push_back(marked.launches);
    }
    steps.edges_ns.back() = std::max(steps.edges_ns.back(), marked.end_ns);
  }
  // Of several steps, each has the copies that end the one before it.
  if (steps.count() == 1) steps.edges_ns.back() = std::max(steps.edges_ns.back(), marked_copies_end_ns_);
  steps.steady_to = steps.count();
  // A recording can end in the middle of a step.
  if (steps.count() > 2 && launches.back() < 0.8 * median_of(launches)) --steps.steady_to;
  return steps;
}

StepEdges StepFinder::by_pattern() const {
  StepEdges steps{.source = StepOrigin::pattern};
  for (const auto at : find_step_pattern(launches_)) {
    steps.edges_ns.push_back(at < launches_.size() ? std::min(launches_[at].earlier_end_ns, launches_[at].start_ns)
                                                   : kernels_end_ns_);
  }
  steps.steady_to = steps.count();
  return steps;
}

StepEdges StepFinder::finish(const Window& window) {
  // Collectives alone repeat many times in one step.
  if (!is_marked() && (window.marker || !computes_)) return {};
  auto steps = is_marked() ? by_markers() : by_pattern();
  launches_ = {};
  if (steps.count() == 0) return steps;
  if (window.first_step > 0) {
    steps.steady_from = std::min(window.first_step - 1, steps.count());
    steps.steady_to = std::min(window.last_step, steps.count());
    return steps;
  }
  // Nothing says how long the GPU had waited for the first step of all.
  if (steps.edges_ns.front() == first_start_ns_ && steps.steady_to > 1) steps.steady_from = 1;
  std::vector<double> lengths;
  for (auto step = steps.steady_from; step < steps.steady_to; ++step)
    lengths.push_back(static_cast<double>(steps.length_ns(step)));
  steps.steady_from += find_steady_steps(lengths).warmup;
  return steps;
}

}  // namespace aorta
