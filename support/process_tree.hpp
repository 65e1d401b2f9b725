#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace aorta {

struct Descendant {
  pid_t pid;
  pid_t parent;
  pid_t group;
  pid_t session;
  bool is_zombie;
  std::uint64_t ignored_signals;

  bool ignores(int signal) const { return (ignored_signals >> (signal - 1) & 1U) != 0; }
};

// The descendants of `root`, whichever group or session they have moved to.
std::vector<Descendant> descendants_of(pid_t root);

}  // namespace aorta
