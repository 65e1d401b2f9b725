#pragma once

#include <map>
#include <vector>

#include "core/recipe/scaling.hpp"
#include "core/sweep/slurm/array_folder.hpp"
#include "support/value.hpp"

namespace aorta {

// A job array that this aorta or an earlier one has submitted.
struct JobArray {
  ArrayFolder folder;
  std::map<std::int64_t, Rounds> open_tasks{};  // those that still have their lease
  std::string job{};                            // its id, once that is known
  bool is_inherited = false;
  double grace = 0;  // the seconds that its commands get between SIGTERM and SIGKILL

  // Takes the task's lease away, and returns its rounds.
  Rounds close(std::int64_t task);
};

// Tasks that have lost their lease and may still be running. A profiler writes its files as it is stopped, and must
// have done so before the same trial starts again in the same folder.
class StoppingTasks {
 public:
  void add(const JobArray& array, std::int64_t task);
  // One that never says that it has stopped is taken for dead once it has had the time to.
  bool all_gone();

 private:
  struct Task {
    ArrayFolder folder;
    std::int64_t number;
    double deadline;
  };
  std::vector<Task> tasks_;
};

// The arrays with open tasks that a run directory has a record of.
std::vector<JobArray> find_job_arrays(const std::string& run_folder);

// Throws if sbatch refuses, and then leaves nothing behind. `after` is the id of a job that must end first, or empty.
JobArray submit_job_array(const std::string& run_folder, const Scaling& scaling, const ArrayInstructions& request,
                          const std::string& after);

}  // namespace aorta
