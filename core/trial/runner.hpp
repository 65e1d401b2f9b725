#pragma once

#include <memory>

#include "core/trial/ahead/held_start.hpp"
#include "core/trial/classify/classifier.hpp"
#include "core/trial/collectors.hpp"
#include "core/trial/disk_watch.hpp"
#include "core/trial/launcher/client.hpp"
#include "core/trial/samplers.hpp"
#include "core/trial/service/keeper.hpp"
#include "core/trial/site.hpp"
#include "core/trial/way_to_run.hpp"

namespace aorta {

// Starts the name of a warm-up's folder, which is in the cell's.
inline constexpr std::string_view warm_up_prefix = ".warmup";

// This host, and the Slurm job that aorta is running in, if any.
Placement local_placement();

// The cell's variables, and those that tell the command which trial it is.
Variables trial_variables(const Cell& cell, const Recipe& recipe, const TrialPaths& paths, std::int64_t index);

// Nothing if it passed. Otherwise it warns, and says why, since the logs of a warm-up are not kept. The cell's trials
// are to carry the note that it returns.
std::optional<std::string> note_of_warm_up(const Cell& cell, const TrialResult& warm_up);

// Runs trials, one at a time. It leaves their logs and artifacts in place; core/store writes their results.
class TrialRunner {
 public:
  TrialRunner(const Recipe& recipe, Collectors& collectors, Site site);

  // Runs the cell's `setup` command, and says what went wrong if it fails. Throws if that was a full disk.
  std::optional<std::string> set_up(const Cell& cell, const std::string& cell_folder);

  TrialResult run(const Cell& cell, const TrialPaths& paths) { return run_as(cell, paths, paths.index); }
  // The same, but it may start the command at once, and goes on only when `await_turn` returns.
  TrialResult run_ahead(const Cell& cell, const TrialPaths& paths, const std::function<void()>& await_turn);
  // A run whose files are thrown away. `count` starts at 1.
  TrialResult warm_up(const Cell& cell, const std::string& cell_folder, std::int64_t count);

 private:
  TrialResult run_as(const Cell& cell, const TrialPaths& paths, std::int64_t index,
                     const std::function<void()>& await_turn = {});
  std::optional<std::string> run_hook(const char* hook, const Cell& cell, const WrappedCommand& command,
                                      const std::string& log, std::optional<double> timeout,
                                      DiskWatch* disks = nullptr);
  void run_passes(const Cell& cell, const TrialPaths& paths, const Variables& env, TrialResult& trial);
  std::unique_ptr<WayToRun> choose_way(const TrialContext& context);
  bool take_pass(const TrialContext& context, WayToRun& way, std::uint32_t pass);
  Ending run_command(const TrialContext& context, const WayToRun& way, const WrappedCommand& command,
                     std::uint32_t pass, Findings& findings);
  std::unique_ptr<HeldStart> start_ahead(const TrialContext& context, const WrappedCommand& command,
                                         const LaunchOptions& options);
  void prune_files(const TrialPaths& paths, TrialResult& trial) const;

  const Recipe& recipe_;
  Collectors& collectors_;
  Site site_;
  Launcher launcher_;
  std::vector<Regex> chatter_;
  Classifier classifier_;
  Samplers samplers_;
  ServiceKeeper keeper_;
  UniqueFd no_input_;
  std::function<void()> take_turn_;  // set while a trial has yet to wait for its turn
};

}  // namespace aorta
