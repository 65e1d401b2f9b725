#pragma once

#include "core/sweep/bisect/worktrees.hpp"
#include "core/sweep/ledger.hpp"
#include "core/sweep/software_stack.hpp"
#include "core/trial/inputs.hpp"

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
  struct FirstSetup {
    std::size_t cell;
    Digests programs;
    std::optional<InputWatch> inputs;
  };

  Digests set_up(std::size_t index);
  std::optional<std::string> build(const Cell& cell, const std::string& folder);
  SoftwareStack stack_of(std::size_t index, const SoftwareStack& before);
  void check_against_first_setup(std::size_t cell, const Digests& programs);
  void refuse_overwritten_program(const Cell& cell, const Digests& programs) const;
  void warn_of_overwritten_data(const InputWatch& inputs) const;
  const char* way_to_share_a_file() const;

  const Recipe& recipe_;
  RunDirectory& directory_;
  Ledger& ledger_;
  TrialRunner& runner_;
  bool has_jobs_;
  std::optional<FirstSetup> first_setup_;
  std::optional<Worktrees> worktrees_;
  StackFinder stacks_;
  News news_;
};

}  // namespace aorta
