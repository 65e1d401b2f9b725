#include "core/trial/launcher/shutdown.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "support/process_tree.hpp"

namespace aorta::launch {

Shutdown::Shutdown(int signal, std::int64_t ends_ns) : signal_(signal), ends_ns_(ends_ns) {
  for (const bool is_for_own_session : {true, false}) {
    steps_.push_back({is_for_own_session, signal});
    if (signal != SIGTERM) steps_.push_back({is_for_own_session, SIGTERM});
  }
}

std::int64_t Shutdown::go_on(pid_t leader, std::int64_t now_ns) {
  for (;;) {
    const auto next = std::ranges::find_if(steps_, [&](Step step) { return step.signal == signal_ || leader == 0; });
    if (next == steps_.end()) return ends_ns_;
    if (leader == 0 && !is_any_recipient_left())
      step_ends_ns_ = std::min(step_ends_ns_, now_ns + (next->signal == signal_ ? 0 : settle_ns));
    // Only a child's end wakes the caller, and a recipient may be a grandchild.
    if (now_ns < step_ends_ns_) return std::min(step_ends_ns_, now_ns + settle_ns);
    take(*next, leader);
    steps_.erase(next);
    step_ends_ns_ = now_ns + (ends_ns_ - now_ns) / 2;
  }
}

// Each process gets the signal once. The group's id is used only while its leader is unreaped, and so cannot have been
// given to another.
void Shutdown::take(Step step, pid_t leader) {
  const auto descendants = descendants_of(::getpid());
  if (leader != 0 && step.is_for_own_session) ::kill(-leader, step.signal);
  recipients_.clear();
  for (const auto& each : descendants) {
    if ((::getsid(each.pid) == ::getsid(0)) != step.is_for_own_session) continue;
    if (each.group != leader) ::kill(each.pid, step.signal);
    if (!each.ignores(step.signal)) recipients_.push_back(each.pid);
  }
  for (const auto& each : descendants) ::kill(each.pid, SIGCONT);
}

bool Shutdown::is_any_recipient_left() const {
  return std::ranges::any_of(descendants_of(::getpid()), [&](const Descendant& each) {
    return !each.is_zombie && std::ranges::count(recipients_, each.pid) != 0;
  });
}

}  // namespace aorta::launch
