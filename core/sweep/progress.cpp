#include "core/sweep/progress.hpp"

#include <cmath>

#include "support/console.hpp"
#include "support/display.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

std::string clock_text(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole < 3600) return text_of("{}:{:02}", whole / 60, whole % 60);
  return text_of("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

Progress::Progress(bool verbose) : verbose_(verbose), started_(monotonic_seconds()) {}

Progress::~Progress() {
  if (stderr_is_terminal()) show_status_line("");
}

std::string Progress::time_left(const char* separator) const {
  const double now = monotonic_seconds();
  const bool knows_its_trials = !outlook_ || outlook_->most_trials_left;
  const double at_this_pace = knows_its_trials && done_ > 0 ? (now - started_) / static_cast<double>(done_) *
                                                                  static_cast<double>(total_ - std::min(total_, done_))
                                                            : HUGE_VAL;
  const double seconds = std::min(at_this_pace, std::max(0.0, deadline_ - now));
  if (!knows_its_trials && std::isinf(seconds)) return "";
  return text_of("{}{}{} left", separator, outlook_ ? "at most " : "",
                 std::isinf(seconds) ? "-:--" : clock_text(seconds));
}

void Progress::look_ahead(const Outlook& outlook) {
  const double now = monotonic_seconds();
  const bool is_news = !outlook_ || outlook_->standing != outlook.standing;
  outlook_ = outlook;
  total_ = done_ + outlook.most_trials_left.value_or(0);
  deadline_ = now + outlook.most_seconds_left.value_or(HUGE_VAL);
  if (done_ == 0 || !is_news || (!verbose_ && (stderr_is_terminal() || now - outlook_shown_ < 1))) return;
  outlook_shown_ = now;
  show_message(outlook.standing + time_left("; "));
}

void Progress::begin(const std::string& label) {
  const double now = monotonic_seconds();
  if (!stderr_is_terminal() || (now - last_shown_ < 0.05 && done_ > 0)) return;
  last_shown_ = now;
  constexpr std::size_t width = 20;
  const auto filled = width * done_ / std::max<std::size_t>(total_, done_ + 1);
  const auto not_passed = not_passed_ > 0 ? text_of("  {} not passed", not_passed_) : "";
  if (outlook_)
    return show_status_line(text_of("{} done{}{}  {}", done_, time_left("  "), not_passed, outlook_->standing));
  show_status_line(text_of("[{}{}] {}/{}{}{}  {}", std::string(filled, '#'), std::string(width - filled, '.'), done_,
                           total_, time_left("  "), not_passed, label));
}

void Progress::end(const std::string& label, const TrialOutline& trial) {
  ++done_;
  const bool passed = trial.verdict == TrialVerdict::pass;
  if (!passed) ++not_passed_;
  // Short trials would flood a log, so it gets a line a second, and the first few failures.
  const double now = monotonic_seconds();
  const bool is_due = done_ == 1 || done_ == total_ || now - last_shown_ >= 1 || (!passed && not_passed_ <= 10);
  if (!verbose_ && (stderr_is_terminal() || !is_due)) return;
  last_shown_ = now;
  show_message(text_of("[{}{}] {}: {} in {}{}", done_, outlook_ ? "" : text_of("/{}", total_), label,
                       name_of(trial.verdict), duration_text(trial.wall_ns),
                       passed || trial.first_detector.empty() ? "" : text_of(" ({})", trial.first_detector)));
}

}  // namespace aorta
