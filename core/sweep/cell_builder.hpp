#pragma once

#include "core/sweep/bisect/worktrees.hpp"
#include "core/sweep/ledger.hpp"
#include "core/sweep/provenance/software_stack.hpp"
#include "core/sweep/setup_watch.hpp"

namespace aorta {

// Runs each cell's `setup`, records what it made, and sees that no cell spoils another's.
class CellBuilder {
 public:
  CellBuilder(const SweepPlan& plan, RunDirectory& directory, Ledger& ledger, TrialRunner& runner, bool has_jobs);

  void set_up_all(const std::vector<std::size_t>& cells);

  struct News {
    double seconds = 0;
    bool has_mended_a_cell = false;  // which failed to build in an earlier sitting
  };
  // Since it was last asked.
  News take_news() { return std::exchange(news_, {}); }

 private:
  const Cell& cell_at(std::size_t index) const { return *ledger_.cells()[index].cell; }
  Digests set_up(std::size_t index);
  std::optional<std::string> build(std::size_t index, const std::string& folder);
  SoftwareStack stack_of(std::size_t index, const SoftwareStack& before);
  void refuse_overwritten_program(const Cell& cell, const Digests& programs) const;
  void resolve(const SetupWatch::Clash& clash);
  const char* way_to_share_a_file() const;

  const Recipe& recipe_;
  RunDirectory& directory_;
  Ledger& ledger_;
  TrialRunner& runner_;
  bool has_jobs_;
  std::vector<std::pair<std::size_t, Digests>> built_programs_;  // by the cell's place, in the order of their setups
  SetupWatch setups_;
  std::optional<SetupWatch::Clash> clash_;
  std::optional<Worktrees> worktrees_;
  StackFinder stacks_;
  News news_;
};

}  // namespace aorta
