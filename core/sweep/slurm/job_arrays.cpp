#include "core/sweep/slurm/job_arrays.hpp"

#include <unistd.h>

#include <chrono>

#include "core/sweep/slurm/tools.hpp"
#include "support/digest.hpp"
#include "support/install.hpp"
#include "support/json.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

// Nothing of the user's is in it. It does its own redirection because sbatch gives % and \ in a path a meaning.
constexpr std::string_view job_script = R"(#!/bin/sh
exec "$1" __job "$2" >>"$2/${SLURM_ARRAY_TASK_ID:-0}.log" 2>&1
)";

std::string new_job_name() {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return "aorta-" + sha256(text_of("{} {} {}", host_name(), ::getpid(), now)).substr(0, 10);
}

Strings sbatch_arguments(const ArrayFolder& folder, const Scaling& scaling, const ArrayInstructions& request,
                         const std::string& after) {
  Strings words{"--export=ALL"};
  words.insert(words.end(), scaling.slurm.options.begin(), scaling.slurm.options.end());
  // An option that lacks its value takes the next word, which must not be the name that the job is found by.
  words.insert(words.end(), {"--parsable", "--job-name=" + folder.job_name(), "--no-requeue", "--output=/dev/null"});
  if (request.is_array)
    words.push_back(
        text_of("--array=0-{}{}", request.tasks.size() - 1, scaling.jobs ? text_of("%{}", *scaling.jobs) : ""));
  if (!after.empty()) words.push_back("--dependency=afterany:" + after);
  words.insert(words.end(), {folder.script(), own_executable(), folder.path});
  return words;
}

}  // namespace

Rounds JobArray::close(std::int64_t task) {
  remove_tree(folder.lease(task));
  return std::move(open_tasks.extract(task).mapped());
}

void StoppingTasks::add(const JobArray& array, std::int64_t task) {
  constexpr double seconds_to_notice = 3;
  // A task opens its log before it looks at its lease.
  if (try_read_file(array.folder.log(task), 1))
    tasks_.push_back({array.folder, task, monotonic_seconds() + seconds_to_notice + array.grace});
}

bool StoppingTasks::all_gone() {
  std::erase_if(tasks_, [](const Task& task) {
    return monotonic_seconds() > task.deadline || path_exists(task.folder.stopped(task.number)) ||
           path_exists(task.folder.end(task.number));
  });
  return tasks_.empty();
}

std::vector<JobArray> find_job_arrays(const std::string& run_folder) {
  const auto jobs_folder = path_join(run_folder, jobs_folder_name);
  std::vector<JobArray> arrays;
  for (const auto& name : list_folder(jobs_folder)) {
    JobArray array{.folder = {path_join(jobs_folder, name)}, .is_inherited = true};
    if (!path_exists(array.folder.instructions())) continue;
    const auto instructions = read_json_file<ArrayInstructions>(array.folder.instructions());
    array.grace = instructions.grace;
    std::int64_t task = 0;
    for (const auto& rounds : instructions.tasks) {
      if (path_exists(array.folder.lease(task))) array.open_tasks[task] = rounds;
      ++task;
    }
    if (!array.open_tasks.empty()) arrays.push_back(std::move(array));
  }
  return arrays;
}

JobArray submit_job_array(const std::string& run_folder, const Scaling& scaling, const ArrayInstructions& request,
                          const std::string& after) {
  JobArray array{.folder = {text_of("{}/{}/{}", run_folder, jobs_folder_name, new_job_name())}, .grace = request.grace};
  const auto& folder = array.folder;
  try {
    make_folders(folder.ends());
    for (const auto& rounds : request.tasks) {
      const auto task = std::ssize(array.open_tasks);
      write_file(folder.lease(task), "");
      array.open_tasks[task] = rounds;
    }

    write_file(folder.script(), job_script);
    write_file(folder.instructions(), to_json(request, JsonStyle::bytes));
    array.job = submit_job(sbatch_arguments(folder, scaling, request, after));
  } catch (const Error&) {
    // sbatch can time out after Slurm has taken the job. Without its folder that job does nothing.
    remove_tree(folder.path);
    throw;
  }
  return array;
}

}  // namespace aorta
