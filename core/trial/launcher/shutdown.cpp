#include "core/trial/launcher/shutdown.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "support/process_tree.hpp"

namespace aorta::launch {

Shutdown::Shutdown(int signal, std::int64_t ends_ns) : signal_(signal), ends_ns_(ends_ns) {
  for (const auto reach : {Reach::own_session, Reach::other_sessions, Reach::daemons}) {
    steps_.push_back({reach, signal});
    if (signal != SIGTERM) steps_.push_back({reach, SIGTERM});
  }
  const auto descendants = descendants_of(::getpid());
  for (const auto& each : descendants) {
    if (each.parent != ::getpid()) continue;
    if (each.session == each.pid || std::ranges::count(descendants, each.session, &Descendant::pid) == 0)
      daemons_.push_back(each.session);
  }
}

Shutdown::Reach Shutdown::reach_of(pid_t session) const {
  if (session == ::getsid(0)) return Reach::own_session;
  return std::ranges::count(daemons_, session) != 0 ? Reach::daemons : Reach::other_sessions;
}

std::int64_t Shutdown::go_on(pid_t leader, std::int64_t now_ns) {
  for (;;) {
    const auto next = std::ranges::find_if(steps_, [&](Step step) { return step.signal == signal_ || leader == 0; });
    if (next == steps_.end()) return ends_ns_;
    if (leader == 0 && !is_any_recipient_left())
      step_ends_ns_ = std::min(step_ends_ns_, now_ns + (next->signal == signal_ ? 0 : settle_ns));
    // Only a child's end wakes the caller, and a recipient may be a grandchild.
    if (now_ns < step_ends_ns_) return std::min(step_ends_ns_, now_ns + settle_ns);
    if (take(*next, leader)) step_ends_ns_ = now_ns + (ends_ns_ - now_ns) / 2;
    steps_.erase(next);
  }
}

// Each process gets the signal once. The group's id is used only while its leader is unreaped, and so cannot have been
// given to another.
bool Shutdown::take(Step step, pid_t leader) {
  const auto descendants = descendants_of(::getpid());
  if (leader != 0 && step.reach == Reach::own_session) ::kill(-leader, step.signal);
  recipients_.clear();
  bool has_found = false;
  for (const auto& each : descendants) {
    if (reach_of(each.session) != step.reach) continue;
    has_found = true;
    if (each.group != leader) ::kill(each.pid, step.signal);
    if (!each.ignores(step.signal)) recipients_.push_back(each.pid);
  }
  for (const auto& each : descendants) ::kill(each.pid, SIGCONT);
  return has_found;
}

bool Shutdown::is_any_recipient_left() const {
  return std::ranges::any_of(descendants_of(::getpid()), [&](const Descendant& each) {
    return !each.is_zombie && std::ranges::count(recipients_, each.pid) != 0;
  });
}

}  // namespace aorta::launch
