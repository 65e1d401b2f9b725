#include "support/interrupt.hpp"

#include <poll.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "support/process.hpp"

namespace aorta {
namespace {

std::atomic<int> interrupts{0};
std::atomic<int> latest_signal{0};

void count_interrupt(int signal) {
  latest_signal = signal;
  ++interrupts;
}

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // under nohup
    action.sa_handler = count_interrupt;
    action.sa_flags = SA_RESTART;
    ::sigaction(signal, &action, nullptr);
  }
  // A closed pipe or a file size limit must end in a message and reports, not in sudden death.
  (void)std::signal(SIGPIPE, SIG_IGN);
  (void)std::signal(SIGXFSZ, SIG_IGN);
}

int interrupt_count() { return interrupts; }
int last_interrupt_signal() { return latest_signal; }

void throw_if_interrupted() {
  if (interrupts > 0) throw Interrupted{};
}

Wait wait_for(int fd, short events, double seconds, int interrupts_seen) {
  const double deadline = monotonic_seconds() + seconds;
  while (interrupts <= interrupts_seen) {
    // A signal that lands just before poll is noticed when this short wait ends.
    const double left = std::clamp(deadline - monotonic_seconds(), 0.0, 0.25);
    pollfd waiting{fd, events, 0};
    if (::poll(&waiting, 1, static_cast<int>(left * 1000) + 1) > 0) return Wait::ready;
    if (monotonic_seconds() >= deadline) return Wait::timed_out;
  }
  return Wait::interrupted;
}

}  // namespace aorta
