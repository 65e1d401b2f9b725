#include "core/trial/ranks/rank_variables.hpp"

#include <array>

#include "support/process.hpp"

namespace aorta {
namespace {

struct RankVariables {
  const char* rank;
  const char* size;
  LauncherKind kind;
  const char* job = nullptr;  // for a scheduler, the variable that is set all through one of its jobs
};

constexpr std::array known_rank_variables{
    RankVariables{"PBS_NODENUM", "PBS_O_TASKNUM", LauncherKind::other, "PBS_JOBID"},
    RankVariables{"SLURM_PROCID", "SLURM_NTASKS", LauncherKind::srun, "SLURM_JOB_ID"},
    RankVariables{"FLUX_TASK_RANK", "FLUX_JOB_SIZE", LauncherKind::other, "FLUX_JOB_ID"},
    RankVariables{"PMI_RANK", "PMI_SIZE", LauncherKind::mpi},
    RankVariables{"PALS_RANKID", "PALS_WORLD_SIZE", LauncherKind::mpi},
    RankVariables{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", LauncherKind::mpi},
    RankVariables{"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", LauncherKind::mpi},
    RankVariables{"MPI_RANKID", "MPI_NRANKS", LauncherKind::mpi},
    RankVariables{"MPI_LOCALRANKID", "MPI_LOCALNRANKS", LauncherKind::mpi},
    RankVariables{"MPI_RANK", "MPI_SIZE", LauncherKind::mpi},
    RankVariables{"RANK", "WORLD_SIZE", LauncherKind::torchrun},
    RankVariables{"PMIX_RANK", "PMIX_SIZE", LauncherKind::mpi}};

std::optional<std::int64_t> count_in_variable(const char* name) {
  const auto value = parse_integer(environment_value(name).value_or(""));
  return value && *value >= 0 ? value : std::nullopt;
}

bool is_scheduler_job(const RankVariables& variables) {
  return variables.job != nullptr && environment_value(variables.job).has_value();
}

// A job's script and an interactive shell are called rank 0 too, and no other rank runs beside them.
bool is_job_shell(const RankVariables& variables, const Rank& rank) {
  if (rank.number != 0 || !is_scheduler_job(variables)) return false;
  if (variables.kind != LauncherKind::srun) return !rank.size;
  constexpr std::int64_t first_special_step = 0xFFFFFFF0;
  return count_in_variable("SLURM_STEP_ID").value_or(first_special_step) >= first_special_step ||
         environment_value("SLURM_PTY_PORT").has_value();
}

// Slurm's PMI-2 repeats the step's rank in variables that Open MPI's ranks inherit, and an interactive shell has too.
bool is_echo_of_slurm(const RankVariables& variables, const Rank& rank) {
  return std::string_view(variables.rank) == "PMI_RANK" && count_in_variable("SLURM_PROCID") == rank.number &&
         count_in_variable("SLURM_NTASKS") == rank.size && environment_value("SLURM_JOB_ID") &&
         (environment_value("OMPI_COMM_WORLD_RANK") || environment_value("SLURM_PTY_PORT"));
}

}  // namespace

std::optional<Rank> own_rank(LauncherKind started_by) {
  if (started_by == LauncherKind::other && environment_value("TORCHELASTIC_RUN_ID"))
    started_by = LauncherKind::torchrun;
  std::optional<Rank> best;
  int best_score = -1;
  for (const auto& variables : known_rank_variables) {
    const auto number = count_in_variable(variables.rank);
    if (!number) continue;
    Rank rank{*number, count_in_variable(variables.size)};
    if (rank.size && *rank.size <= rank.number) rank.size.reset();
    const bool is_named = started_by != LauncherKind::other && variables.kind == started_by;
    rank.is_doubtful = variables.kind == LauncherKind::torchrun && !is_named && !rank.size;
    if (!is_named && is_job_shell(variables, rank)) continue;
    if (is_echo_of_slurm(variables, rank)) continue;
    // mpirun inside a scheduler's job leaves the scheduler's rank, which is the node's, in every process. A job
    // of one rank is likewise the one around the job of several.
    const int score = (is_named ? 8 : 0) + (rank.size ? 4 : 0) +
                      (is_scheduler_job(variables) || rank.is_doubtful ? 0 : 2) + (rank.size > 1 ? 1 : 0);
    if (score <= best_score) continue;
    best = rank;
    best_score = score;
  }
  return best;
}

}  // namespace aorta
