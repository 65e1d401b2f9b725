#pragma once

#include <optional>
#include <vector>

#include "core/model/trial.hpp"
#include "core/recipe/recipe.hpp"
#include "core/trial/classify/hang_watch.hpp"
#include "core/trial/classify/kernel_log.hpp"
#include "core/trial/classify/out_of_memory.hpp"
#include "core/trial/launcher/client.hpp"

namespace aorta {

// The five tiers of failure detectors: exit, hang, kernel log and GPU state, built-in patterns, the recipe's.
// For each run of a command: begin, should_kill at every poll_interval, then classify.
class Classifier {
 public:
  Classifier(const Recipe& recipe, std::vector<Regex> chatter);

  void begin(const Logs& logs, pid_t tree_root);
  double poll_interval() const;
  bool should_kill();
  Findings classify(const Ending& ending, const std::string& trial_folder);
  // Puts what a server's log and end show before the findings of its client, since they would be the cause of those.
  void classify_service(const Logs& logs, const std::optional<std::string>& failure, const std::optional<Ending>& death,
                        std::optional<LogSizes> logs_at_stop, Findings& of_client);

 private:
  struct Pattern {
    const char* id;
    Regex regex;
  };

  void fire(Strings& list, const char* id, std::string_view evidence, std::optional<std::string> source = {});
  // The logs without the command's answer to aorta's signal.
  Logs before_stop() const;
  void check_exit(const Ending& ending, const std::string& trial_folder);
  void check_hang(const Ending& ending);
  void check_system();
  void check_built_in_patterns();
  void check_memory(const Ending& ending);
  void check_custom_patterns(const Ending& ending, bool requires_pass_signals = true);
  bool condition_holds(const CustomPattern& pattern, const Value& captured, const Ending& ending);

  const DetectorSettings& settings_;
  std::vector<Regex> chatter_;
  std::vector<Pattern> kernel_patterns_;
  std::vector<Pattern> output_patterns_;
  std::optional<KernelLog> kernel_log_;
  GpuMonitor gpus_;
  MemoryWatch memory_;
  Strings kernel_lines_;

  Logs logs_;
  std::optional<LogSizes> logs_at_stop_;
  std::optional<HangWatch> hang_watch_;
  GpuReading before_;
  Findings findings_;
};

}  // namespace aorta
