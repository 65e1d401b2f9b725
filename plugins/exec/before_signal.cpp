#include "plugins/exec/before_signal.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <initializer_list>

#include "plugins/exec/child.hpp"
#include "support/process_tree.hpp"

namespace aorta::exec {
namespace {

sigset_t awaited_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGCHLD}) sigaddset(&signals, signal);
  return signals;
}

// Returns 0 if a child has ended, or the time is up.
int wait_for_signal(const timespec* limit) {
  const auto awaited = awaited_signals();
  const int signal = ::sigtimedwait(&awaited, nullptr, limit);
  return signal < 0 || signal == SIGCHLD ? 0 : signal;
}

// False if the program has no process. nsys would pass the signal on, but then exit without waiting.
bool signal_program(pid_t profiler, int signal, Recipients& recipients) {
  auto program = descendants_of(profiler);
  const auto is_helper_of_profiler = [&](const Descendant& each) { return each.group == profiler; };
  std::erase_if(program, is_helper_of_profiler);
  recipients = {};
  for (const auto& process : program) {
    recipients.add(process, signal);
    ::kill(process.pid, signal);
  }
  return !program.empty();
}

pid_t start_in_new_session(char** argv) {
  const pid_t child = ::fork();
  if (child != 0) return child;
  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  become(argv);
}

int keep(char** stop, char** argv) {
  const pid_t profiler = start_in_new_session(argv);
  if (profiler < 0) return explain_failed_start(argv[0]);
  constexpr timespec look_again{0, 250'000'000};
  Recipients recipients;
  int status = 0;
  int first = 0;
  bool owes_sigterm = false;
  while (::waitpid(profiler, &status, WNOHANG) == 0) {
    const bool have_ended = owes_sigterm && !recipients.is_any_left(profiler);
    const int signal = wait_for_signal(owes_sigterm ? &look_again : nullptr);
    if (first == 0 && signal != 0) {
      first = signal;
      if (const pid_t stopper = start_in_new_session(stop); stopper > 0) ::waitpid(stopper, nullptr, 0);
      if (!signal_program(profiler, signal, recipients)) ::kill(profiler, signal);
      owes_sigterm = signal != SIGTERM;
    } else if (owes_sigterm && (signal == SIGTERM || have_ended)) {
      signal_program(profiler, SIGTERM, recipients);
      owes_sigterm = false;
    }
  }
  // Once it is stopped, nsys exits 0 however the program ends.
  return end_as(first != 0 ? W_EXITCODE(0, first) : status);
}

}  // namespace

// The work is done in another process group, because mpirun kills a rank's own a second after its SIGTERM.
int run_with_stop(char** stop, char** profiler) {
  const auto awaited = awaited_signals();
  ::sigprocmask(SIG_BLOCK, &awaited, nullptr);
  const pid_t keeper = ::fork();
  if (keeper < 0) return explain_failed_start(profiler[0]);
  if (keeper == 0) {
    ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    return keep(stop, profiler);
  }
  int status = 0;
  while (::waitpid(keeper, &status, WNOHANG) == 0) {
    if (const int signal = wait_for_signal(nullptr)) ::kill(keeper, signal);
  }
  return end_as(status);
}

}  // namespace aorta::exec
