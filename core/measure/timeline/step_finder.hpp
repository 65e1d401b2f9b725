#pragma once

#include "core/measure/timeline/origins.hpp"
#include "core/measure/timeline/step_pattern.hpp"
#include "schemas/results/timeline.hpp"

namespace aorta {

// The steps of one device. Each runs from the end of the kernels before it to the end of its own.
struct StepEdges {
  StepOrigin source = StepOrigin::markers;
  std::vector<std::int64_t> edges_ns;  // one more than there are steps
  std::size_t steady_from = 0;
  std::size_t steady_to = 0;  // one past the last

  std::size_t count() const { return edges_ns.empty() ? 0 : edges_ns.size() - 1; }
  std::int64_t length_ns(std::size_t step) const { return edges_ns[step + 1] - edges_ns[step]; }
  bool is_steady(std::int64_t time_ns) const {
    return steady_from < steady_to && time_ns >= edges_ns[steady_from] && time_ns < edges_ns[steady_to];
  }
};

class StepFinder {
 public:
  // The pattern is sought among the last `most_launches`, or up to twice as many.
  explicit StepFinder(std::size_t most_launches) : most_launches_(most_launches) {}

  // In order of time.
  void add(const GpuEvent& event, Cause work, const Origin* origin);
  StepEdges finish(const Window& window);

 private:
  bool is_marked() const { return least_marked_correlation_ != UINT64_MAX; }
  void add_to_its_step(const GpuEvent& event, Cause work, const Origin* origin);
  StepEdges by_markers();
  StepEdges by_pattern() const;

  std::size_t most_launches_;
  std::optional<std::int64_t> first_start_ns_;
  std::int64_t kernels_end_ns_ = 0;
  bool computes_ = false;
  std::vector<PatternLaunch> launches_;

  // The kernels that were launched from the start of one marker to that of the next.
  struct Marked {
    std::int64_t end_ns = 0;
    double launches = 0;
    std::int64_t inside_end_ns = 0;  // of those launched before the marker ended
    double inside_launches = 0;
  };
  std::vector<Marked> marked_;  // by the number of markers begun, so the first is for what came before any
  std::uint64_t least_marked_correlation_ = UINT64_MAX;
  std::int64_t marked_copies_end_ns_ = 0;
};

}  // namespace aorta
