#pragma once

#include "core/trace/linked_steps.hpp"
#include "core/trace/steps/step_finder.hpp"

namespace aorta {

// Steps that follow each other.
struct StepSpan {
  std::size_t first = 0;
  std::size_t count = 0;
};

// The steady steps to hold with their links: `usual` of them, or a whole cycle of kinds of step. If those are unlike
// the mean of all, as when a checkpoint is written now and then, it takes up to `most` that are more like it.
StepSpan choose_held_steps(const StepEdges& steps, std::size_t usual, std::size_t most);

// Finds when the host was in the chosen steps of one device.
class WindowChooser {
 public:
  // With no steps, it takes the whole recording.
  WindowChooser(const StepEdges& steps, StepSpan chosen);

  // The device's work, in order of time.
  void add(const GpuEvent& event, const Origin* origin);

  std::size_t steps() const { return steps_; }
  HeldWindow window() const;

 private:
  std::size_t steps_ = 0;
  double mean_step_ns_ = 0;   // of all the steady steps
  std::int64_t from_ns_ = 0;  // on the GPU
  std::int64_t to_ns_ = INT64_MAX;
  std::optional<std::pair<std::int64_t, std::int64_t>> marked_;  // on the host
  std::uint32_t process_ = 0;
  std::int64_t first_start_ns_ = INT64_MAX;  // of the work inside
  std::int64_t last_end_ns_ = 0;
  std::int64_t first_launch_ns_ = INT64_MAX;
  std::int64_t next_launch_ns_ = INT64_MAX;  // the first of the work that follows
};

// For a program that gave a GPU no work: the steps that its markers show, after the first. Returns their number too.
std::pair<std::vector<HeldWindow>, std::size_t> windows_of_host_steps(const EventLog& log, Meanings& meanings,
                                                                      std::size_t most_steps);

}  // namespace aorta
