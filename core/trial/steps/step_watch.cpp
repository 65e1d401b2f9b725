#include "core/trial/steps/step_watch.hpp"

#include <cmath>
#include <filesystem>

#include "core/trial/figures/figures.hpp"
#include "core/trial/figures/known_logs.hpp"
#include "core/trial/hook.hpp"
#include "support/console.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

// A PyTorch program draws progress bars as it loads, so its logs are only followed if the clock stays silent this long.
constexpr double seconds_to_wait_for_the_clock = 60;
constexpr double seconds_to_wait_for_a_log = 15;
// Calls that may be an evaluation before the training count as steps only once there are this many.
constexpr std::size_t most_provisional_steps = 2000;
// Writing a large trace takes minutes. A recorder that has not finished by then has failed.
constexpr double seconds_to_write_a_recording = 300;
constexpr double steps_to_make_a_recording = 100;
// Ranks hear of the step at which to start recording within this time. It includes the 0.15 s by which their
// clocks' files may lag.
constexpr double ms_to_reach_all_ranks = 350;

double mean_cost(const MeasuredSteps& steps) {
  return steps.size() > 0 ? steps.total_cost() / static_cast<double>(steps.size()) : 0;
}

}  // namespace

std::string advice_on_finding_steps(const Recipe& recipe) {
  if (recipe.step_time_regex)
    return "Nothing in its output matches step_time_regex (--step-time). A program that is not Python may need to "
           "flush its output.";
  const auto formats = known_step_formats();
  return text_of(
      "aorta times the steps of PyTorch programs, and reads the logs of {}. For any other program, give a pattern for "
      "the time that it prints, as in --step-time 'took (\\S+) ms'.",
      list_words(formats, formats.size()));
}

StepWatch::StepWatch(const Recipe& recipe, const TrialPaths& paths, std::int64_t index, Logs logs,
                     const std::vector<Regex>& chatter)
    : recipe_(recipe),
      chatter_(chatter),
      logs_(std::move(logs)),
      folder_(recipe.uses_step_clock(index) ? clock_folder(paths) : ""),
      clock_(folder_),
      started_(monotonic_seconds()) {
  if (!folder_.empty()) ensure_real_folder(folder_);
}

StepWatch::~StepWatch() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

bool StepWatch::clock_has_enough() const {
  const auto stepping = clock_.stepping_processes();
  return !stepping.empty() && std::ranges::all_of(stepping, [&](const ClockedProcess* process) {
    return std::cmp_greater_equal(process->steps.steady_count(), recipe_.steps) &&
           (!process->is_provisional || process->steps.size() > most_provisional_steps);
  });
}

bool StepWatch::logs_have_enough(double now) {
  const auto bytes = logs_.stdout_size() + logs_.stderr_size();
  if (now < next_look_at_logs_ || bytes == std::exchange(log_bytes_seen_, bytes)) return false;
  Findings unused;
  const auto steps = read_printed_steps(recipe_, whole_lines_of(logs_), chatter_, unused);
  // However long the logs grow, reading them takes a small part of one processor.
  next_look_at_logs_ = now + 50 * (monotonic_seconds() - now);
  has_printed_steps_ |= steps.size() > 0;
  return std::cmp_greater_equal(steps.steady_count(), recipe_.steps);
}

void StepWatch::let_recorders_start() {
  const auto stepping = clock_.stepping_processes();
  std::size_t agreed_step = 0;
  for (const auto* process : stepping.size() > 1 ? stepping : decltype(stepping)()) {
    const double lead = 3 + ms_to_reach_all_ranks / std::max(process->steps.costs.back(), 0.01);
    agreed_step = std::max(agreed_step, process->steps.size() + static_cast<std::size_t>(lead));
  }
  if (counted_.source.precedes_recording) write_file(enough_steps_file(folder_), std::to_string(agreed_step));
}

bool StepWatch::recorders_are_done(double now) const {
  const double patience = seconds_to_write_a_recording + steps_to_make_a_recording * mean_cost(counted_) / 1000;
  const auto is_recording = [](const ClockedProcess* process) { return process->has_recorded == false; };
  return !counted_.source.precedes_recording || now > enough_since_.value_or(now) + patience ||
         std::ranges::none_of(clock_.stepping_processes(), is_recording);
}

void StepWatch::warn_of_no_steps(double now) {
  const double patience = clock_.has_processes() ? seconds_to_wait_for_the_clock : seconds_to_wait_for_a_log;
  if (now < started_ + patience || has_printed_steps_ || std::exchange(has_warned_, true)) return;
  show_warning(text_of("the command has given no steps in {:g} s, and runs on until it does. {}", patience,
                       advice_on_finding_steps(recipe_)));
}

bool StepWatch::has_enough() {
  if (recipe_.steps == 0) return false;
  const double now = monotonic_seconds();
  if (!folder_.empty()) clock_.catch_up();
  const bool follows_clock = !recipe_.step_time_regex && !clock_.stepping_processes().empty();
  if (!enough_since_ && follows_clock && clock_has_enough()) {
    enough_since_ = now;
    counted_ = clock_.steps(static_cast<std::size_t>(recipe_.steps));
    let_recorders_start();
  } else if (!enough_since_ && !follows_clock) {
    const bool waits_for_clock =
        !recipe_.step_time_regex && clock_.has_processes() && now < started_ + seconds_to_wait_for_the_clock;
    if (!waits_for_clock && logs_have_enough(now)) enough_since_ = now;
    warn_of_no_steps(now);
  }
  if (enough_since_ && recorders_are_done(now)) stopped_at_ = now;
  return stopped_at_.has_value();
}

void StepWatch::correct(Ending& ending) const {
  if (!stopped_at_ || !ending.stopped_by_watch) return;
  ending.had_enough_steps = true;
  ending.stopped_by_watch = ending.timed_out = false;
  ending.exit_code = 0;
  ending.stragglers = 0;
  ending.wall_ns = std::llround(1e9 * (*stopped_at_ - started_));
  auto before_stop = logs_;
  before_stop.ends = or_none(ending.logs_at_stop);
  ending.logs_at_stop = whole_lines_of(before_stop).ends;
}

MeasuredSteps StepWatch::timed_steps() {
  if (folder_.empty()) return {};
  clock_.catch_up();
  auto steps = clock_.steps(static_cast<std::size_t>(recipe_.steps));
  if (!enough_since_) return steps;
  counted_.source.steps_run = steps.size();
  return counted_;
}

}  // namespace aorta
