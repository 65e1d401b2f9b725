#include "core/trial/launcher/orphans.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <chrono>
#include <csignal>
#include <set>
#include <thread>

#include "support/helper_process.hpp"
#include "support/process_tree.hpp"

namespace aorta {

namespace {

// A shell that becomes aorta by exec hands its own children over, such as a `tee`.
const std::set<pid_t>& inherited_processes() {
  static const auto pids = [] {
    std::set<pid_t> found;
    for (const auto& each : descendants_of(::getpid())) found.insert(each.pid);
    return found;
  }();
  return pids;
}

// Commands run in the launcher's session, or in one of their own, and never in ours.
bool is_orphan(const Descendant& process) {
  return process.parent == ::getpid() && !is_helper(process.pid) && !inherited_processes().contains(process.pid) &&
         ::getsid(process.pid) != ::getsid(0);
}

}  // namespace

void adopt_orphans() {
  inherited_processes();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void kill_orphans() {
  // Each that dies leaves its children to us. One that is stuck in a driver must not hold the sweep up.
  constexpr int most_attempts = 200;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    bool found = false;
    for (const auto& process : descendants_of(::getpid())) {
      if (!is_orphan(process)) continue;
      found = true;
      ::kill(process.pid, SIGKILL);
      ::waitpid(process.pid, nullptr, WNOHANG);
    }
    if (!found) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace aorta
