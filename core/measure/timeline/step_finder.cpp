#include "core/measure/timeline/step_finder.hpp"

#include "core/model/steps.hpp"
#include "support/averages.hpp"

namespace aorta {

void StepFinder::add(const GpuEvent& event, Cause work, const Origin* origin) {
  if (!first_start_ns_) first_start_ns_ = kernels_end_ns_ = event.start_ns;
  // Copies and collectives on other streams may start while an earlier step still computes.
  if (work == Cause::kernel && origin != nullptr && origin->step > step_ && origin->is_in_step) {
    step_ = origin->step;
    marked_edges_ns_.push_back(std::min(kernels_end_ns_, event.start_ns));
    marked_launches_.push_back(0);
    launches_ = {};
  }
  if (step_ > 0 && (origin == nullptr ? event.start_ns <= marked_end_ns_ : origin->is_in_step)) {
    marked_end_ns_ = std::max(marked_end_ns_, event.end_ns());
    marked_launches_.back() += work == Cause::kernel ? 1 : 0;
  }
  if (work == Cause::copy) return;
  computes_ |= work == Cause::kernel;
  if (step_ == 0) {
    if (launches_.size() == 2 * most_launches_)
      launches_.erase(launches_.begin(), launches_.begin() + static_cast<std::ptrdiff_t>(most_launches_));
    launches_.push_back({event.start_ns, kernels_end_ns_, static_cast<std::uint32_t>(event.length_ns / 1000),
                         static_cast<std::uint32_t>(event.correlation), event.name});
  }
  kernels_end_ns_ = std::max(kernels_end_ns_, event.end_ns());
}

StepEdges StepFinder::by_markers() {
  StepEdges steps{StepOrigin::markers, std::move(marked_edges_ns_)};
  steps.edges_ns.push_back(marked_end_ns_);
  steps.steady_to = steps.count();
  // A recording can end in the middle of a step.
  if (steps.count() > 2 && marked_launches_.back() < 0.8 * median_of(marked_launches_)) --steps.steady_to;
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
  if (step_ == 0 && (window.marker || !computes_)) return {};
  auto steps = step_ > 0 ? by_markers() : by_pattern();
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
