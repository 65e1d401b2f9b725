#pragma once

#include <sys/types.h>

#include <vector>

namespace aorta::launch {

struct Descendant {
  pid_t pid;
  pid_t parent;
  pid_t group;
};

// The living descendants of `root`, whichever group or session they have moved to.
std::vector<Descendant> descendants_of(pid_t root);

}  // namespace aorta::launch
