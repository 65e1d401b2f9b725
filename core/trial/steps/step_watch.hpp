#pragma once

#include "core/recipe/recipe.hpp"
#include "core/store/layout.hpp"
#include "core/trial/classify/log_scan.hpp"
#include "core/trial/steps/clock_files.hpp"

namespace aorta {

// Why a trial may have given no steps, and what to do about it.
std::string advice_on_finding_steps(const Recipe& recipe);

// Follows the steps of one run of a command, from the step clock or from its logs, and says when there are as many as
// the recipe's `steps` asks for. A recorder in the program waits for that moment, and is then given time to record.
class StepWatch {
 public:
  static constexpr double poll_seconds = 0.05;

  StepWatch(const Recipe& recipe, const TrialPaths& paths, std::int64_t index, Logs logs,
            const std::vector<Regex>& chatter);
  StepWatch(const StepWatch&) = delete;
  StepWatch& operator=(const StepWatch&) = delete;
  ~StepWatch();

  // To be asked while the command runs.
  bool has_enough();
  // If the command was ended for that reason, makes its ending a clean one.
  void correct(Ending& ending) const;
  // The clock's steps, after the command has ended. Empty if there are none, or if the logs' were followed.
  MeasuredSteps timed_steps();

 private:
  bool clock_has_enough() const;
  bool logs_have_enough(double now);
  void let_recorders_start();
  bool recorders_are_done(double now) const;
  void warn_of_no_steps(double now);

  const Recipe& recipe_;
  const std::vector<Regex>& chatter_;
  Logs logs_;
  std::string folder_;  // of the clock's files; empty if it is not used
  ClockFiles clock_;
  double started_;
  double next_look_at_logs_ = 0;
  std::uint64_t log_bytes_seen_ = 0;
  bool has_printed_steps_ = false;
  bool has_warned_ = false;
  std::optional<double> enough_since_;
  MeasuredSteps counted_;  // the clock's, as of that moment
  std::optional<double> stopped_at_;
};

}  // namespace aorta
