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
int wait_for_signal(const timespec* limit = nullptr) {
  const auto awaited = awaited_signals();
  const int signal = ::sigtimedwait(&awaited, nullptr, limit);
  return signal < 0 || signal == SIGCHLD ? 0 : signal;
}

pid_t start_in_new_session(char** argv) {
  const pid_t child = ::fork();
  if (child != 0) return child;
  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  become(argv);
}

bool succeeds(char** argv) {
  const pid_t child = start_in_new_session(argv);
  int status = 0;
  return child > 0 && ::waitpid(child, &status, 0) == child && status == 0;
}

// Leaves a daemon that gives SIGTERM to the program's processes that aorta's signal misses: all of them on another
// node, and else those that ignore it. aorta would get to those late, since nsys's helpers live as long as they do.
void terminate_later(pid_t profiler) {
  auto program = descendants_of(profiler);
  std::erase_if(program, [&](const Descendant& each) { return each.group == profiler; });
  const pid_t child = ::fork();
  if (child > 0) ::waitpid(child, nullptr, 0);
  if (child != 0) return;
  ::setsid();
  if (::fork() != 0) ::_exit(0);
  constexpr timespec time_for_aorta{3, 0};
  if (const int signal = wait_for_signal(&time_for_aorta)) {
    std::erase_if(program, [&](const Descendant& each) { return !each.ignores(signal); });
    if (!program.empty()) ::sleep(1);
  }
  for (const auto& process : program) ::kill(process.pid, SIGTERM);
  ::_exit(0);
}

int keep(char** stop, char** argv) {
  const pid_t profiler = start_in_new_session(argv);
  if (profiler < 0) return explain_failed_start(argv[0]);
  int status = 0;
  int signal = 0;
  while (::waitpid(profiler, &status, WNOHANG) == 0) {
    if (signal == 0) {
      signal = wait_for_signal();
    } else if (succeeds(stop)) {
      terminate_later(profiler);
      // Alive, it would pass on aorta's signal, and the program would get two.
      ::kill(profiler, SIGKILL);
      ::waitpid(profiler, nullptr, 0);
      break;
    } else {
      ::sleep(1);  // it has yet to start, or is writing its report already
    }
  }
  return end_as(signal != 0 ? W_EXITCODE(0, signal) : status);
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
    if (const int signal = wait_for_signal()) ::kill(keeper, signal);
  }
  return end_as(status);
}

}  // namespace aorta::exec
