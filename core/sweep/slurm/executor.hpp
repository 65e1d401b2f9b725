#pragma once

#include "core/sweep/run_sweep.hpp"

namespace aorta {

class Ledger;

// Has Slurm run the rounds that a batch lacks, first picking up any jobs that the directory has a record of.
// Ctrl-C and SIGTERM cancel the jobs and throw Interrupted. A hang-up leaves them, as `detach` does.
std::unique_ptr<Executor> slurm_executor(const SweepPlan& plan, const Collectors& collectors,
                                         const RunDirectory& directory, Ledger& ledger, bool detach);

// The recipe's figure, or the least that keeps the sweep to a thousand jobs.
std::int64_t rounds_per_job(const Recipe& recipe);

// Whether jobs were submitted for this run that no aorta has seen the end of. Slurm is not asked.
bool has_slurm_jobs(const std::string& run_folder);
// Waits for those that are running to stop. Even one that Slurm cannot reach does, once it has lost its lease.
void cancel_slurm_jobs(const std::string& run_folder);

}  // namespace aorta
