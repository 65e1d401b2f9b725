#pragma once

#include <string>

namespace aorta {

// `aorta __job ARRAY_FOLDER`, which is all that a Slurm job does: it runs its task's rounds and stores their trials.
// A trial that Slurm cuts short is not stored.
int run_slurm_task(const std::string& array_folder);

}  // namespace aorta
