#pragma once

#include "core/model/cell.hpp"
#include "core/store/layout.hpp"
#include "core/store/snapshot.hpp"
#include "core/trial/collectors.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta {

using Rounds = std::vector<std::int64_t>;

struct JobCell : Cell {
  std::string fingerprint;
  bool is_skipped = false;  // its setup failed, or it is not in the batch

  void fields(Fields& field) {
    Cell::fields(field);
    field("fingerprint", fingerprint);
    field("broken", is_skipped);
  }
};

// The sweep, and each task's rounds.
struct ArrayInstructions {
  std::string run_folder;
  std::string working_directory;
  Value recipe;
  double grace = 0;
  std::vector<JobCell> cells;
  CollectorSetup collectors;
  bool paired = false;
  std::vector<Rounds> tasks;
  bool is_array = true;

  void fields(Fields& field) {
    field("run_folder", run_folder);
    field("working_directory", working_directory);
    field("recipe", recipe);
    field("grace", grace);
    field("cells", cells);
    field("collectors", collectors);
    field("paired", paired);
    field("tasks", tasks);
    field("is_array", is_array);
  }
};

// A task's last words.
struct TaskEnd {
  std::optional<Snapshot> machine;   // if it ran its rounds
  std::optional<std::string> error;  // if it cannot

  void fields(Fields& field) {
    field("machine", machine);
    field("error", error);
  }
};

// Where aorta and the tasks of one job array talk. It is in the run's jobs folder, is named as the job is, and is
// written before the job is submitted, so that a later aorta finds every job that an earlier one may have submitted.
struct ArrayFolder {
  std::string path;

  std::string job_name() const { return base_name(path); }
  std::string instructions() const { return path + "/array.json"; }
  std::string script() const { return path + "/job.sh"; }
  // A task may touch the run only while this exists. A node that Slurm has given up on may still be running it.
  std::string lease(std::int64_t task) const { return text_of("{}/{}.lease", path, task); }
  std::string log(std::int64_t task) const { return text_of("{}/{}.log", path, task); }
  // Left by a task that was cut short, once its command has gone.
  std::string stopped(std::int64_t task) const { return text_of("{}/{}.stopped", path, task); }

  std::string ends() const { return path + "/ends"; }
  std::string end(std::int64_t task) const { return text_of("{}/{}", ends(), task); }
};

// Holds an empty file for each of the cell's trials with the policy's stopping verdict, so that jobs know when to stop.
inline std::string events_folder(const std::string& run_folder, const std::string& cell) {
  return text_of("{}/{}/events/{}", run_folder, jobs_folder_name, cell);
}

}  // namespace aorta
