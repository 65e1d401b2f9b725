#pragma once

#include <map>
#include <optional>

#include "support/error.hpp"
#include "support/text.hpp"

// Slurm's commands. None of them needs the accounting database. Each throws Error with Slurm's own words.
namespace aorta {

// The most tasks in one job array; 0 where arrays are turned off.
std::int64_t array_size_limit();

// The user or the account may not have that many jobs queued.
class SubmitLimit : public Error {
 public:
  using Error::Error;
};

// Returns the job's id.
std::string submit_job(const Strings& sbatch_arguments);

struct QueuedTask {
  std::string job;  // the array's id
  std::string state;
  std::string reason;

  bool has_ended() const;
  // Pending for another reason than that it is not its turn yet.
  bool is_blocked() const;
};

// By job name and index in the array. Slurm forgets a job some minutes after it has ended.
using SlurmQueue = std::map<std::pair<std::string, std::int64_t>, QueuedTask>;
SlurmQueue look_at_queue(const Strings& job_names);

void cancel_job(const std::string& job_name);

// Whether Slurm has begun to end or pre-empt the job. False if it cannot be asked.
bool is_being_ended(const std::string& job);

}  // namespace aorta
