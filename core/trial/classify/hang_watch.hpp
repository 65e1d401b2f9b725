#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "core/recipe/detectors.hpp"
#include "core/trial/classify/gpu_monitor.hpp"
#include "core/trial/classify/log_scan.hpp"

namespace aorta {

// A hang is two of three, once the grace period is over: neither log has grown for the window; no process of the
// tree has read or written for the window; the busiest GPU is below 5%. A source that cannot be read does not count.
class HangWatch {
 public:
  HangWatch(const DetectorSettings& settings, Logs logs, pid_t tree_root);

  void poll(GpuMonitor& gpus);
  // Why it counts as hung, once it does.
  const std::optional<std::string>& reason() const { return reason_; }

 private:
  struct Activity {
    std::optional<std::uint64_t> total = 0;
    double last_change = 0;
    bool is_quiet(std::optional<std::uint64_t> new_total, double now, double window);
  };

  const DetectorSettings& settings_;
  Logs logs_;
  pid_t tree_root_;
  double started_;
  Activity output_;
  Activity io_;
  std::optional<std::string> reason_;
};

}  // namespace aorta
