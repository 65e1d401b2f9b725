#pragma once

#include <set>
#include <vector>

#include "core/host/info.hpp"
#include "core/host/worker.hpp"
#include "core/model/trial.hpp"
#include "core/recipe/cells.hpp"
#include "core/store/layout.hpp"

namespace aorta {

// A command as the collectors have changed it for one pass.
struct WrappedCommand {
  Strings argv;
  Variables env;
  std::optional<std::string> refusal{};  // a collector cannot attach, so nothing may run
};

// Each hang costs a whole timeout, which must not be paid again on every trial of a long sweep.
inline constexpr int hangs_tolerated = 3;

struct ProfiledRank {
  std::int64_t number;
  std::string host;
};

// All that another process needs to have the same collectors.
struct CollectorSetup {
  struct Plugin {
    std::string path;
    PluginOptions options;
    bool acts_before_launch = false;

    void fields(Fields& field);
  };

  std::vector<Plugin> plugins;
  Reading reading;
  Strings kernel_patterns;
  double timeout = 0;

  void fields(Fields& field);
};

// The collectors of a sweep. One that crashes, hangs or throws loses its own output and nothing else.
class Collectors {
 public:
  // Configures each. Throws for bad options, and for two that cannot work together.
  Collectors(Worker& worker, std::vector<ChosenPlugin> chosen, Reading reading, Strings& warnings);

  // The same collectors in another process, from describe(). A rank loads only those that act before its command.
  enum class Purpose { launch, whole_trials };
  Collectors(Worker& worker, const CollectorSetup& described, Purpose purpose, Strings& warnings);
  CollectorSetup describe() const;

  // For a rank that is not to be profiled. It still makes every pass, to stay in step with the others.
  void leave_out_profilers();

  std::uint32_t passes() const { return passes_; }
  bool collect_counters() const;
  bool has_profilers() const;
  std::vector<ChosenPlugin> samplers() const;
  double timeout() const { return worker_.timeout(); }
  const Strings& kernel_patterns() const { return kernel_patterns_; }
  std::vector<Regex> chatter_patterns() const;

  // Throws if a profiler is missing for this cell.
  void probe(const Cell& cell, Strings& warnings);

  // The collectors' part in one trial.
  class Session {
   public:
    Session(Collectors& owner, const TrialPaths& paths, Strings& notes);
    // With `rank_folder`, each collector writes to a folder of that name below its own.
    WrappedCommand wrap(WrappedCommand command, std::uint32_t pass, bool dry_run, const std::string& rank_folder = "");
    bool has_every_collector() const { return !owner_.lost_one_ && !contains(lost_, true); }
    // From here on, finish and read go through these ranks' folders.
    void use_ranks(std::vector<ProfiledRank> ranks) { ranks_ = std::move(ranks); }
    // A message if a profiler never ran the command, or broke it.
    std::optional<std::string> finish(const Cell& cell, const Ending& ending, std::uint32_t pass,
                                      const std::string& stderr_path);
    void read(const Cell& cell, TrialResult& trial);

   private:
    bool takes_part(std::size_t index, std::uint32_t pass) const;
    std::string folder_of(const ChosenPlugin& plugin) const;
    std::vector<CollectorInput> inputs_of(const ChosenPlugin& plugin, const Cell& cell, const Ending& ending,
                                          const std::string& stderr_path = "");
    template <typename Request>
    Reply<typename Request::Answer> call(std::size_t index, const Request& request);
    void read_one(std::size_t index, const Cell& cell, TrialResult& trial);

    Collectors& owner_;
    const TrialPaths& paths_;
    Strings& notes_;
    std::vector<bool> lost_;
    std::set<std::size_t> lost_records_;
    std::optional<std::vector<ProfiledRank>> ranks_;
    std::uint64_t input_bytes_ = 0;
  };

 private:
  struct Active {
    ChosenPlugin plugin;
    std::uint32_t passes = 1;
    Strings resources{};
    int hangs = 0;
  };

  void configure(std::vector<ChosenPlugin> chosen, Strings& warnings);
  void count_passes();

  Worker& worker_;
  std::vector<Active> active_;  // innermost first
  Reading reading_;
  Strings kernel_patterns_;
  std::uint32_t passes_ = 1;
  bool lost_one_ = false;
};

}  // namespace aorta
