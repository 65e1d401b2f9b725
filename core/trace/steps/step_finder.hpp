#pragma once

#include "core/trace/links/origins.hpp"
#include "core/trace/steps/phases.hpp"
#include "core/trace/steps/step_pattern.hpp"
#include "schemas/results/timeline.hpp"

namespace aorta {

// The steps of one device. Each runs from the end of the kernels before it to the end of its own.
struct StepEdges {
  StepOrigin source = StepOrigin::markers;
  std::vector<std::int64_t> edges_ns;  // one more than there are steps
  std::size_t steady_from = 0;
  std::size_t steady_to = 0;  // one past the last

  StepKinds kinds{};               // empty if the steps are too many to tell apart, or come from a pattern
  std::vector<bool> is_skipped{};  // empty if none is
  std::vector<std::pair<std::int64_t, std::int64_t>> markers{};  // each step's range on the host
  std::size_t cycle = 1;                                         // after so many steps, their kinds repeat

  std::size_t kind_of(std::size_t step) const { return step < kinds.of_step.size() ? kinds.of_step[step] : 0; }
  bool counts(std::size_t step) const {
    return step >= steady_from && step < steady_to && (is_skipped.empty() || !is_skipped[step]);
  }
  std::vector<std::size_t> counted() const;
  void skip(std::size_t step);
  std::size_t count() const { return edges_ns.empty() ? 0 : edges_ns.size() - 1; }
  std::int64_t length_ns(std::size_t step) const { return edges_ns[step + 1] - edges_ns[step]; }
  bool is_steady(std::int64_t time_ns) const {
    return steady_from < steady_to && time_ns >= edges_ns[steady_from] && time_ns < edges_ns[steady_to];
  }
};

class StepFinder {
 public:
  // The pattern is sought among the last `most_launches`, or up to twice as many.
  StepFinder(std::size_t most_launches, Meanings& meanings) : most_launches_(most_launches), meanings_(&meanings) {}

  // In order of time.
  void add(const GpuEvent& event, Cause work, const Origin* origin);
  StepEdges finish(const Window& window, const LostLaunches& lost);

 private:
  bool is_marked() const { return least_marked_correlation_ != UINT64_MAX; }
  void add_to_its_step(const GpuEvent& event, Cause work, const Origin* origin);
  void describe_step(const GpuEvent& event, const Origin& origin);
  StepEdges by_markers(const Window& window, const LostLaunches& lost);
  StepEdges by_pattern() const;

  std::size_t most_launches_;
  Meanings* meanings_;
  std::uint32_t process_ = 0;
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
    std::pair<std::int64_t, std::int64_t> marker{};
  };
  std::vector<Marked> marked_;         // by the number of markers begun, so the first is for what came before any
  std::vector<StepContent> contents_;  // likewise
  StepContent copies_;                 // since the latest kernel; they lie in the step of the next one
  std::uint64_t least_marked_correlation_ = UINT64_MAX;
  std::int64_t marked_copies_end_ns_ = 0;
};

}  // namespace aorta
