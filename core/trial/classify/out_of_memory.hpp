#pragma once

#include "core/model/trial.hpp"
#include "core/trial/classify/log_scan.hpp"

namespace aorta {

inline constexpr const char* gpu_memory_detector = "tier1:gpu_out_of_memory";
inline constexpr const char* host_memory_detector = "tier1:host_out_of_memory";

// Tells whether a trial that failed had run out of memory. It fails no trial itself, because programs catch these
// errors on purpose, as when they look for the largest batch that fits.
class MemoryWatch {
 public:
  MemoryWatch();

  void begin();
  // `kernel_lines` were logged during the trial.
  std::optional<Evidence> find_cause(const Ending& ending, const Logs& logs, const std::vector<Regex>& chatter,
                                     const Strings& kernel_lines);

 private:
  std::optional<Evidence> find_kill(const Strings& kernel_lines);

  Regex on_gpu_;
  Regex on_host_;
  Regex killed_;
  std::int64_t kills_ = 0;  // that Linux has counted
  std::optional<double> counted_at_;
};

}  // namespace aorta
