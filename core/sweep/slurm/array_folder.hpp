#pragma once

#include "core/store/layout.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta {

// Where aorta and the tasks of one job array talk. It is in the run's jobs folder, is named as the job is, and is
// written before the job is submitted, so that a later aorta finds every job that an earlier one may have submitted.
struct ArrayFolder {
  std::string path;

  std::string job_name() const { return base_name(path); }
  // The sweep, and each task's rounds.
  std::string instructions() const { return path + "/array.json"; }
  std::string script() const { return path + "/job.sh"; }
  // A task may touch the run only while this exists. A node that Slurm has given up on may still be running it.
  std::string lease(std::int64_t task) const { return text_of("{}/{}.lease", path, task); }
  std::string log(std::int64_t task) const { return text_of("{}/{}.log", path, task); }
  // Left by a task that was cut short, once its command has gone.
  std::string stopped(std::int64_t task) const { return text_of("{}/{}.stopped", path, task); }
  // A task's last act: {machine} if it ran its rounds, {error} if it cannot.
  std::string ends() const { return path + "/ends"; }
  std::string end(std::int64_t task) const { return text_of("{}/{}", ends(), task); }
};

// Holds an empty file for each of the cell's trials that counts towards stop_after, so that jobs know when to stop.
inline std::string events_folder(const std::string& run_folder, const std::string& cell) {
  return text_of("{}/{}/events/{}", run_folder, jobs_folder_name, cell);
}

}  // namespace aorta
