#pragma once

#include <map>

#include "core/recipe/scaling.hpp"
#include "core/trial/collectors.hpp"
#include "core/trial/ranks/job_folder.hpp"

namespace aorta {

// One trial of a cell that has a launcher. The launcher starts `aorta __rank` in place of the command, once per pass.
class LaunchedJob {
 public:
  LaunchedJob(const Cell& cell, const RankChoice& choice, const Collectors& collectors, const TrialPaths& paths,
              TrialResult& trial);
  LaunchedJob(const LaunchedJob&) = delete;
  LaunchedJob& operator=(const LaunchedJob&) = delete;
  ~LaunchedJob();

  // Leaves the ranks their instructions, and returns what to run.
  WrappedCommand begin_pass(const Variables& env, std::uint32_t pass);
  // The other ranks would wait for such a rank for ever.
  bool a_rank_gave_up() const { return path_exists(folder_.problems()); }
  // Reads the ranks' reports. A message if the command never ran as it should have. Throws if a host lacks the
  // command or a profiler, since every later trial would meet the same.
  std::optional<std::string> end_pass(const Ending& ending, const std::string& stderr_log);

  // Those that were profiled in every pass so far.
  std::vector<ProfiledRank> profiled_ranks() const;
  // Says in the trial which ranks were profiled, and which are missing.
  void conclude();

 private:
  std::optional<std::string> first_problem() const;
  void take_report(std::int64_t rank, const RankReport& report);

  const Cell& cell_;
  const RankChoice& choice_;
  const Collectors& collectors_;
  const TrialPaths& paths_;
  TrialResult& trial_;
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
