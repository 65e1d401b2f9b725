#include "core/sweep/slurm/tools.hpp"

#include <unistd.h>

#include <array>

#include "support/console.hpp"
#include "support/process.hpp"
#include "support/regex.hpp"

namespace aorta {
namespace {

constexpr double slurm_patience_seconds = 150;  // sbatch keeps trying a full queue for two minutes

// A user's defaults could hide our jobs, which would then pass for lost, or have sbatch wait for them. The account,
// partition and the like still count.
bool gets_in_the_way(std::string_view name) {
  return name.starts_with("SQUEUE_") || name.starts_with("SCANCEL_") ||
         contains(std::array{"SBATCH_CLUSTERS", "SBATCH_WAIT", "SBATCH_ARRAY_INX", "SBATCH_ERROR"}, name);
}

Strings without_user_defaults(const Strings& argv) {
  Strings words{"env"};
  for (const auto& variable : inherited_variables()) {
    if (gets_in_the_way(variable.name)) words.insert(words.end(), {"-u", variable.name});
  }
  if (words.size() == 1) return argv;
  words.insert(words.end(), argv.begin(), argv.end());
  return words;
}

std::string ask_slurm(const Strings& argv) {
  const auto output = run_tool(without_user_defaults(argv), slurm_patience_seconds);
  if (!output) fail("{} could not be run, or gave no answer within {} s", argv.front(), slurm_patience_seconds);
  if (output->exit_code == 0) return output->text;
  const auto message = text_of("{} failed: {}", argv.front(), abbreviate(join(split(output->text, "\r\n"), "; "), 600));
  if (has_text(output->text, "submit limit")) throw SubmitLimit(message);
  throw Error(message);
}

std::optional<std::int64_t> number_after(const char* pattern, const std::string& text) {
  const auto match = Regex(text_of(R"({}(\d+))", pattern)).search(text);
  return match ? parse_integer(match->groups[1].value_or("")) : std::nullopt;
}

std::string own_user_flag() { return text_of("--user={}", ::getuid()); }

}  // namespace

std::int64_t array_size_limit() {
  constexpr std::int64_t slurm_default = 1001;
  const auto config = ask_slurm({"scontrol", "show", "config"});
  const auto indexes = number_after(R"(\bMaxArraySize\s*=\s*)", config).value_or(slurm_default);
  const auto tasks = number_after(R"(\bmax_array_tasks=)", config).value_or(indexes);
  // Each task counts against the controller's table of jobs, which all users share.
  const auto table = number_after(R"(\bMaxJobCount\s*=\s*)", config).value_or(2 * indexes);
  return std::min({indexes, tasks, (table + 1) / 2});
}

std::string submit_job(const Strings& sbatch_arguments) {
  if (environment_value("SBATCH_CLUSTERS"))
    show_warning("SBATCH_CLUSTERS is ignored, since aorta follows its jobs on this cluster only");
  Strings argv{"sbatch", "--parsable"};
  argv.insert(argv.end(), sbatch_arguments.begin(), sbatch_arguments.end());
  const auto answer = ask_slurm(argv);
  // "ID" or "ID;CLUSTER", among whatever the site has sbatch say.
  const auto id = Regex(R"((?m)^(\d+)(?:;.*)?$)").search(answer);
  if (!id) fail("sbatch gave no job id: {}", abbreviate(printable(answer), 600));
  return std::string(id->groups[1].value_or(""));
}

bool QueuedTask::has_ended() const {
  // A job stays COMPLETING for as long as its node does not answer.
  return contains(std::array{"BOOT_FAIL", "CANCELLED", "COMPLETED", "COMPLETING", "DEADLINE", "FAILED", "NODE_FAIL",
                             "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "SPECIAL_EXIT", "TIMEOUT"},
                  state);
}

bool QueuedTask::is_blocked() const {
  return state == "PENDING" &&
         !contains(std::array{"", "None", "Priority", "Resources", "JobArrayTaskLimit", "Dependency"}, reason);
}

SlurmQueue look_at_queue(const Strings& job_names) {
  const auto listing = ask_slurm({"squeue", "--noheader", "--all", "--array", "--states=all", own_user_flag(),
                                  "--name=" + join(job_names, ","), "--format=%j|%K|%F|%T|%r"});
  SlurmQueue queue;
  for (const auto& line : split(listing, "\n")) {
    const auto fields = split(line, "|");
    if (fields.size() < 4 || !contains(job_names, fields[0])) continue;
    // The index of a job that is no array is "N/A".
    const auto index = fields[1] == "N/A" ? 0 : parse_integer(fields[1]);
    if (index) queue[{fields[0], *index}] = {fields[2], fields[3], fields.size() > 4 ? fields[4] : ""};
  }
  return queue;
}

void cancel_job(const std::string& job_name) { ask_slurm({"scancel", own_user_flag(), "--name=" + job_name}); }

bool is_being_ended(const std::string& job) {
  try {
    const auto listing =
        ask_slurm({"squeue", "--noheader", "--states=all", "--jobs=" + job, "--Format=State,PreemptTime"});
    const auto fields = split(listing, " \n");
    // With a grace time, a pre-empted job's steps are signalled while the job still counts as running.
    return fields.size() >= 2 && (QueuedTask{job, fields[0], ""}.has_ended() || is_digit(fields[1].front()));
  } catch (const Error&) {
    return false;
  }
}

}  // namespace aorta
