#pragma once

#include <map>
#include <string>

#include "core/trial/figures/measured_steps.hpp"

namespace aorta {

// What the step clock in one process has written. core/trial/python/aorta_hook/clock.py is the other side.
struct ClockedProcess {
  MeasuredSteps steps{};
  int standing = 0;                               // of its kind of step; a higher one says more of what users wait for
  bool is_provisional = false;                    // real steps may yet follow these
  std::optional<bool> has_recorded{};             // none if no recorder is waiting in it
  std::vector<std::pair<double, double>> work{};  // the items and the values of each listed step
  std::vector<double> losses{};
  std::uint64_t bytes_read = 0;
};

// Follows the files in a folder as they grow.
class ClockFiles {
 public:
  explicit ClockFiles(std::string folder) : folder_(std::move(folder)) {}

  void catch_up();
  // Whether any process has imported PyTorch.
  bool has_processes() const { return !processes_.empty(); }
  // Those that run the job's steps, such as its ranks, and not a helper that called a model a few times.
  std::vector<const ClockedProcess*> stepping_processes() const;
  // Of the slowest of those, since the others wait for it. If `wanted` is not 0, only that many steady steps count.
  MeasuredSteps steps(std::size_t wanted) const;

 private:
  std::string folder_;
  std::map<std::string, ClockedProcess> processes_;
};

}  // namespace aorta
