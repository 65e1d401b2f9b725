#include "core/trial/classify/hang_watch.hpp"

#include "support/files.hpp"
#include "support/process.hpp"
#include "support/process_tree.hpp"

namespace aorta {
namespace {

std::optional<std::uint64_t> bytes_moved_by_tree(pid_t root) {
  std::optional<std::uint64_t> total;
  for (const auto& process : descendants_of(root)) {
    // "rchar: N\nwchar: N\n..."
    const auto words = split(try_read_file(text_of("/proc/{}/io", process.pid)).value_or(""), " \n");
    if (words.size() < 4) continue;
    total = total.value_or(0) +
            static_cast<std::uint64_t>(parse_integer(words[1]).value_or(0) + parse_integer(words[3]).value_or(0));
  }
  return total;
}

}  // namespace

bool HangWatch::Activity::is_quiet(std::optional<std::uint64_t> new_total, double now, double window) {
  if (new_total != total) last_change = now;
  total = new_total;
  return total && now - last_change >= window;
}

HangWatch::HangWatch(const DetectorSettings& settings, Logs logs, pid_t tree_root)
    : settings_(settings), logs_(std::move(logs)), tree_root_(tree_root), started_(monotonic_seconds()) {}

void HangWatch::poll(GpuMonitor& gpus) {
  if (reason_) return;
  const double now = monotonic_seconds() - started_;
  const double window = settings_.hang_window;
  Strings signs;
  if (output_.is_quiet(open_file_size(logs_.stdout_fd) + open_file_size(logs_.stderr_fd), now, window)) {
    signs.push_back(text_of("no output for {} s", window));
  }
  if (io_.is_quiet(bytes_moved_by_tree(tree_root_), now, window))
    signs.push_back(text_of("no reads or writes for {} s", window));
  if (now < settings_.hang_grace) return;
  // amd-smi is slow and disturbs the trial, so it is asked only when it would decide.
  if (signs.size() == 1 && gpus.read().busiest_percent.value_or(100) < 5) signs.emplace_back("idle GPUs");
  if (signs.size() >= 2) reason_ = text_of("{}, {:.0f} s after the start", join(signs, " and "), now);
}

}  // namespace aorta
