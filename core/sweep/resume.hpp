#pragma once

#include "core/store/run_directory.hpp"
#include "core/sweep/plan.hpp"
#include "core/sweep/provenance/code_watch.hpp"
#include "core/sweep/scheduler.hpp"

namespace aorta {

// The stored run is not the sweep that is being asked for.
struct RunChanged {
  std::string what;
};

// What a cell's trials must have in common.
struct CellState {
  const Cell* cell;
  Value identity;
  std::string fingerprint;
  Digests inputs;  // of the files that the stored trials named, and that none wrote
};

// Both are in the order of the plan.
struct SweepSoFar {
  std::vector<CellState> cells;
  std::vector<CellHistory> histories;
  Value shared;  // the part of their identities that all cells have in common
};

// Of a cell that has no stored trials. The cell must outlive it.
CellState state_of(const Cell& cell, const Value& shared);

// What the directory already holds of each cell. Throws RunChanged if any of it was run under other settings.
SweepSoFar read_sweep_so_far(const SweepPlan& plan, const RunDirectory& directory);

// Throws RunChanged if the cell's stored trials ran another build of its programs, or had other input files.
void check_programs_unchanged(const CellState& state, const Digests& programs, const RunDirectory& directory);

// Writes what describes this run of the sweep: the manifest, the resolved recipe, the snapshot and the sidecars.
// Returns the watch on its code, for describe_code_at_end.
CodeWatch describe_run(const SweepPlan& plan, const Scheduler& scheduler, const Strings& kernel_patterns,
                       const RunDirectory& directory);

// Once this sitting's trials have run, or been interrupted.
void describe_code_at_end(CodeWatch& watch, const RunDirectory& directory);

// Warns, and keeps the warning beside the run's verdicts for good.
void keep_caution(const std::string& text, const RunDirectory& directory);
// The snapshot of a Slurm node that ran trials. The first describes the run, and later ones are held against it.
void describe_node(const Snapshot& snapshot, const RunDirectory& directory);

}  // namespace aorta
