#pragma once

#include "support/text.hpp"

namespace aorta {

// `aorta __rank JOB_FOLDER [INTERPRETER]`, which a launcher starts once per rank. It applies the cell's variables,
// has the collectors prepare for this rank's folder, and then becomes the command. It returns only on failure.
int become_rank(const Strings& arguments);

}  // namespace aorta
