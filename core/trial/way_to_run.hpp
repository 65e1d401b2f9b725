#pragma once

#include <functional>

#include "core/trial/classify/classifier.hpp"
#include "core/trial/collectors.hpp"

namespace aorta {

// All that a way to run a trial works with. It lasts for one trial.
struct TrialContext {
  // Runs an untimed command with that log in the trial's folder, and says what went wrong if it fails.
  using RunHook = std::function<std::optional<std::string>(const char* name, const WrappedCommand& command,
                                                           const std::string& log)>;

  const Recipe& recipe;
  const Cell& cell;
  const TrialPaths& paths;
  const Variables& env;  // the cell's variables, and those that say which trial this is
  const Collectors& collectors;
  Collectors::Session& session;
  Classifier& classifier;
  TrialResult& trial;
  RunHook run_hook;

  // The words with the trial's variables, and its folder in place of {artifact_dir}.
  WrappedCommand placed(const Strings& argv) const;
};

// How one trial's command is started and ended: plainly, as the ranks of a launcher, or as the client of a server.
//
// TrialRunner does what all ways share: the logs, the timeout, the samplers, the detectors and reading the records. It
// calls these functions in the order in which they stand. Those from begin_pass to end_pass are called once for each
// pass, since collecting counters can take several runs of the command. To add a way, derive from this class and return
// it from TrialRunner::choose_way.
class WayToRun {
 public:
  explicit WayToRun(const TrialContext& context) : context_(context) {}
  WayToRun(const WayToRun&) = delete;
  WayToRun& operator=(const WayToRun&) = delete;
  virtual ~WayToRun() = default;

  // Runs the cell's `prepare` command. A message if the trial cannot go on.
  virtual std::optional<std::string> prepare();

  // Gets everything ready, and returns the command to time, or else a refusal. It also says in the trial whether that
  // runs under a profiler.
  virtual WrappedCommand begin_pass(std::uint32_t pass) = 0;
  // Asked before the command starts and now and then while it runs. True ends it, or keeps it from starting.
  virtual bool has_broken_down() const { return false; }
  // Whether the command that aorta starts is a launcher such as srun, whatever its name.
  virtual bool starts_a_launcher() const { return false; }
  // Further process trees that belong to the trial, for the samplers.
  virtual std::vector<std::uint64_t> other_process_trees() const { return {}; }
  // Adds to what the detectors found in the command's own logs.
  virtual void add_findings(std::uint32_t /*pass*/, Findings& /*findings*/) {}
  // Lets the collectors finish. A message if the command never ran as it should have.
  virtual std::optional<std::string> end_pass(const Ending& ending, std::uint32_t pass, const std::string& stderr_log);

  // After the last pass, and before the records are read.
  virtual void conclude() {}

 protected:
  const TrialContext& context() const { return context_; }

 private:
  const TrialContext& context_;
};

// The command itself, inside whatever the collectors wrap around it.
class PlainTrial final : public WayToRun {
 public:
  using WayToRun::WayToRun;

  WrappedCommand begin_pass(std::uint32_t pass) override;
};

}  // namespace aorta
