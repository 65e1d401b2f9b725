#pragma once

#include <map>

#include "core/recipe/scaling.hpp"
#include "core/trial/collectors.hpp"
#include "core/trial/ranks/job_folder.hpp"
#include "core/trial/way_to_run.hpp"

namespace aorta {

// One trial of a cell that has a launcher. The launcher starts `aorta __rank` in place of the command, once per pass.
class LaunchedJob final : public WayToRun {
 public:
  using WayToRun::WayToRun;
  ~LaunchedJob() override;

  // Leaves the ranks their instructions, and returns the launcher.
  WrappedCommand begin_pass(std::uint32_t pass) override;
  // A rank has given up, and the others would wait for it for ever.
  bool has_broken_down() const override { return path_exists(folder_.problems()); }
  bool starts_a_launcher() const override { return true; }
  // Reads the ranks' reports. Throws if a host lacks the command or a profiler, since every later trial would meet the
  // same.
  std::optional<std::string> end_pass(const Ending& ending, std::uint32_t pass, const std::string& stderr_log) override;
  // Says in the trial which ranks were profiled, and which are missing.
  void conclude() override;

 private:
  // Those that were profiled in every pass so far.
  std::vector<ProfiledRank> profiled_ranks() const;
  std::optional<std::string> first_problem() const;
  void take_report(std::int64_t rank, const RankReport& report);

  const Cell& cell_ = context().cell;
  const RankChoice& choice_ = context().recipe.scaling.ranks;
  const TrialPaths& paths_ = context().paths;
  TrialResult& trial_ = context().trial;
  JobFolder folder_;
  std::uint32_t passes_ = 0;
  std::int64_t size_ = 0;
  struct Seen {
    std::string host;
    std::uint32_t passes_profiled = 0;
  };
  std::map<std::int64_t, Seen> ranks_;
};

}  // namespace aorta
