#include "core/sweep/cell_builder.hpp"

#include "core/sweep/checks.hpp"
#include "core/sweep/provenance/identity.hpp"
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
  // A search that resumes does not build its cells again, and so would not find this out a second time.
  if (recipe_.steering.search && built_programs_.empty() && read_manifest(directory_.real()).steering.setups_clash)
    ledger_.set_up_before_each_trial();
  const auto first = built_programs_.size();
  for (const auto index : cells) built_programs_.emplace_back(index, set_up(index));
  // A search sets its cells up one by one, and must not find out in its finals that they share a program.
  for (std::size_t at = 0; at < built_programs_.size(); ++at) {
    if (at >= first || (at == 0 && recipe_.steering.search))
      refuse_overwritten_program(cell_at(built_programs_[at].first), built_programs_[at].second);
  }
  if (const auto clash = std::exchange(clash_, std::nullopt)) resolve(*clash);
  news_.seconds += monotonic_seconds() - started;
}

// Each trial gets its own cell's build if the setup runs again before it, as long as trials take turns.
void CellBuilder::resolve(const SetupWatch::Clash& clash) {
  const auto& victim = cell_at(clash.victim);
  const auto& culprit = cell_at(clash.culprit);
  const bool takes_turns = !recipe_.scaling.on_slurm && recipe_.scaling.lanes() == 1;
  const auto what = clash.file.empty()
                        ? text_of("cells {} and {} differ only in their setups, which wrote no file that aorta can see",
                                  victim.name, culprit.name)
                        : text_of("the setup of cell {} overwrote '{}', which cell {} may load", culprit.name,
                                  clash.file, victim.name);
  if (!clash.is_likely && !takes_turns) return keep_caution(what, directory_);
  if (!clash.file.empty()) {
    const auto overwritten = state_of_built_file(clash.file);
    const bool is_restored =
        !runner_.set_up(victim, directory_.cell_folder(victim)) && state_of_built_file(clash.file) != overwritten;
    // Its build no longer needs the file.
    if (!is_restored && (clash.victim_has_own_program || !clash.is_likely)) return;
    if (!is_restored)
      fail(
          "{}, and running the setup of {} does not bring it back. Give each cell its own file, or make every setup "
          "write this one.",
          what, victim.name);
    if (!takes_turns) fail("{}. Give each cell its own file, as in build-{{n}}/, or run one trial at a time.", what);
  } else {
    keep_caution(text_of("{}. If a build found itself up to date, both measure the same program.", what), directory_);
    if (!takes_turns) return;
  }
  show_warning(text_of(
      "{}. So that each cell is measured as its own setup leaves things, that runs again before every trial.", what));
  ledger_.set_up_before_each_trial();
  auto manifest = read_manifest(directory_.real());
  manifest.steering.setups_clash = true;
  directory_.write(manifest);
}

std::optional<std::string> CellBuilder::build(std::size_t index, const std::string& folder) {
  const auto& cell = cell_at(index);
  if (!cell.setup.empty() || worktrees_) ledger_.show_activity(cell.name + " setup");
  if (auto error = worktrees_ ? worktrees_->check_out(cell) : std::nullopt) return error;
  // Cells that run one after another may share what they like.
  const bool may_clash = (recipe_.interleaved || recipe_.steering.is_on()) && !(clash_ && clash_->is_likely) &&
                         !ledger_.sets_up_before_each_trial();
  if (may_clash) setups_.begin(cell);
  auto error = runner_.set_up(cell, folder);
  if (const auto clash = may_clash ? setups_.end(index, cell, !error) : std::nullopt) clash_ = clash;
  return error;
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
  if (const auto error = is_in_use ? std::nullopt : build(index, folder)) {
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

}  // namespace aorta
