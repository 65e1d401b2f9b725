#include "core/sweep/cell_builder.hpp"

#include "core/sweep/checks.hpp"
#include "core/sweep/identity.hpp"
#include "support/console.hpp"
#include "support/process.hpp"

namespace aorta {

CellBuilder::CellBuilder(const SweepPlan& plan, RunDirectory& directory, Ledger& ledger, TrialRunner& runner,
                         bool has_jobs)
    : recipe_(plan.recipe), directory_(directory), ledger_(ledger), runner_(runner), has_jobs_(has_jobs) {
  if (const auto& bisect = recipe_.steering.bisect; bisect && bisect->is_of_commits())
    worktrees_.emplace(plan.run_folder);
}

const char* CellBuilder::way_to_share_a_file() const {
  return recipe_.steering.is_on() ? "write it in 'prepare'" : "use 'order: sequential'";
}

void CellBuilder::set_up_all(const std::vector<std::size_t>& cells) {
  const double started = monotonic_seconds();
  std::vector<Digests> programs;
  std::vector<std::optional<InputWatch>> inputs(cells.size());
  for (const auto index : cells) {
    const auto& cell = *ledger_.cells()[index].cell;
    programs.push_back(set_up(index));
    if (cell.setup != ledger_.cells()[cells.back()].cell->setup) inputs[programs.size() - 1].emplace(cell);
  }
  for (std::size_t at = 0; at < cells.size(); ++at) {
    refuse_overwritten_program(*ledger_.cells()[cells[at]].cell, programs[at]);
    if (inputs[at]) warn_of_overwritten_data(*inputs[at]);
  }
  if (recipe_.steering.search) check_against_first_setup(cells.front(), programs.front());
  news_.seconds += monotonic_seconds() - started;
}

// A search sets its cells up one by one, and must not find out in its finals that they share a file.
void CellBuilder::check_against_first_setup(std::size_t cell, const Digests& programs) {
  if (first_setup_) {
    refuse_overwritten_program(*ledger_.cells()[first_setup_->cell].cell, first_setup_->programs);
    if (const auto inputs = std::exchange(first_setup_->inputs, std::nullopt)) warn_of_overwritten_data(*inputs);
  } else if (!programs.empty() && !ledger_.cells()[cell].cell->setup.empty()) {
    first_setup_.emplace(FirstSetup{cell, programs, InputWatch(*ledger_.cells()[cell].cell)});
  }
}

std::optional<std::string> CellBuilder::build(const Cell& cell, const std::string& folder) {
  if (!cell.setup.empty() || worktrees_) ledger_.show_activity(cell.name + " setup");
  if (auto error = worktrees_ ? worktrees_->check_out(cell) : std::nullopt) return error;
  return runner_.set_up(cell, folder);
}

// Returns the programs that it built. It must not rebuild one that Slurm's jobs may be running.
Digests CellBuilder::set_up(std::size_t index) {
  const auto& state = ledger_.cells()[index];
  const auto& cell = *state.cell;
  const auto folder = directory_.cell_folder(cell);
  ensure_real_folder(folder);
  const auto before = directory_.cell_file(cell).value_or(CellFile());
  // Nor one that a search has measured and may choose: not every compiler writes the same bytes twice.
  const bool is_in_use = before.programs && !before.error &&
                         (has_jobs_ || (recipe_.steering.search && *before.programs == program_digests(cell)));
  if (const auto error = is_in_use ? std::nullopt : build(cell, folder)) {
    show_warning(text_of("cell {}: {}", cell.name, *error));
    ledger_.give_up(index);
    write_cell_file(folder, {state.identity, before.programs, error, before.stack});
    return {};
  }
  news_.has_mended_a_cell |= before.error.has_value();
  // A command that `prepare` builds cannot be known in advance.
  if (cell.prepare.empty() && !worktrees_) require_command(cell, recipe_.scaling);
  auto programs = program_digests(cell);
  check_programs_unchanged(state, programs, directory_);
  write_cell_file(folder, {state.identity, programs, {}, stack_of(index, before.stack)});
  return programs;
}

// Stored trials keep the record that they ran with.
SoftwareStack CellBuilder::stack_of(std::size_t index, const SoftwareStack& before) {
  const auto& cell = *ledger_.cells()[index].cell;
  if (ledger_.scheduler().histories()[index].size() == 0) return stacks_.stack_of(cell);
  if (before.empty() || ledger_.scheduler().trials_left(index) == 0) return before;
  Strings changes;
  for (const auto& change : stack_differences(before, stacks_.stack_of(cell)))
    changes.push_back(text_of("{} was {}, and is {}", change.name, change.baseline, change.candidate));
  if (!changes.empty())
    keep_caution("this run mixes trials from two software stacks: " + join(changes, "; "), directory_);
  return before;
}

// With `setup: [make, "N={n}"]` and one output file, every cell would measure the last cell's build.
void CellBuilder::refuse_overwritten_program(const Cell& cell, const Digests& programs) const {
  if (cell.setup.empty()) return;
  const auto now = program_digests(cell);
  for (const auto& [name, digest] : programs) {
    if (value_named(now, name) == digest) continue;
    fail(
        "the setup of a later cell overwrote '{}', which cell {} runs. Give each cell its own file, as in "
        "./gemm-{{n}}, or {}.",
        name, cell.name, way_to_share_a_file());
  }
}

// No more than a warning, because the file may be a log that all cells share.
void CellBuilder::warn_of_overwritten_data(const InputWatch& inputs) const {
  for (const auto& [name, digest] : inputs.finish()) {
    if (digest) continue;
    keep_caution(
        text_of("the setup of a later cell wrote '{}', so every cell will see the last one's. If it is an input, "
                "give each cell its own, or {}.",
                name, way_to_share_a_file()),
        directory_);
  }
}

}  // namespace aorta
