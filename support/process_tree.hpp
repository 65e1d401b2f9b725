#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace aorta {

struct Descendant {
  pid_t pid;
  pid_t parent;
  pid_t group;
  std::uint64_t ignored_signals;  // bit 0 is signal 1
};

// The living descendants of `root`, whichever group or session they have moved to.
std::vector<Descendant> descendants_of(pid_t root);

// The processes that were sent a signal and may still be acting on it. That leaves out a shell's background jobs, which
// ignore SIGINT.
class Recipients {
 public:
  void add(const Descendant& process, int signal);
  bool is_any_left(pid_t root) const;

 private:
  std::vector<pid_t> pids_;
};

}  // namespace aorta
