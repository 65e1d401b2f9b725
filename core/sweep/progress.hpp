#pragma once

#include <cmath>
#include <cstddef>
#include <string>

#include "core/store/trial_files.hpp"

namespace aorta {

// Where a sweep that steers itself stands.
struct Outlook {
  std::string standing;
  std::optional<std::size_t> most_trials_left;
  std::optional<double> most_seconds_left;
};

// A bar with the time left on a terminal; plain lines anywhere else.
class Progress {
 public:
  explicit Progress(bool verbose);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void begin(const std::string& label);
  void end(const std::string& label, const TrialOutline& trial);
  void add(std::size_t count) { total_ += count; }
  // Trials that will not run after all.
  void drop(std::size_t count) { total_ -= std::min(count, total_ - done_); }

  void look_ahead(const Outlook& outlook);

 private:
  // With `separator` before it, or empty if nothing bounds it.
  std::string time_left(const char* separator) const;

  std::optional<Outlook> outlook_;
  double deadline_ = HUGE_VAL;
  double outlook_shown_ = 0;
  std::size_t total_ = 0;
  bool verbose_;
  std::size_t done_ = 0;
  std::size_t not_passed_ = 0;
  double started_;
  double last_shown_ = 0;
};

}  // namespace aorta
