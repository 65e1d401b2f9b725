#include "support/helper_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <poll.h>
#include <array>
#include <csignal>
#include <cstring>
#include <mutex>
#include <set>
#include <utility>

#include "support/error.hpp"
#include "support/process.hpp"

namespace aorta {

namespace {

struct Helpers {
  std::mutex mutex;
  std::set<pid_t> pids;
};

Helpers& helpers() {
  static Helpers all;
  return all;
}

}  // namespace

bool is_helper(pid_t pid) {
  const std::lock_guard lock(helpers().mutex);
  return helpers().pids.contains(pid);
}

HelperProcess::HelperProcess(const std::string& program, Strings argv) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_errno("start", program);
  socket_ = UniqueFd(ends[0]);
  const UniqueFd theirs(ends[1]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), helper_socket);
  // Whatever a plugin prints must not get into the results.
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const std::lock_guard lock(helpers().mutex);
  errno = posix_spawn(&pid_, program.c_str(), &actions, &attributes, argv_pointers(argv).data(), environ);
  const bool started = errno == 0;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (!started) fail_errno("start", program);
  helpers().pids.insert(pid_);
}

bool HelperProcess::has_ended() const {
  pollfd hang_up{socket_.get(), 0, 0};
  return ::poll(&hang_up, 1, 0) > 0;
}

HelperProcess::~HelperProcess() {
  socket_ = UniqueFd();
  if (pid_ > 0) reap();
}

int HelperProcess::kill() {
  if (pid_ <= 0) return 0;
  ::kill(-pid_, SIGKILL);
  return reap();
}

int HelperProcess::reap() {
  int status = 0;
  while (::waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
  const std::lock_guard lock(helpers().mutex);
  helpers().pids.erase(std::exchange(pid_, -1));
  return status;
}

std::string signal_name(int signal) {
  // In Linux's order, from 1. sigabbrev_np would need glibc 2.32.
  static constexpr std::array names{"HUP",  "INT",    "QUIT", "ILL",   "TRAP", "ABRT", "BUS",  "FPE",
                                    "KILL", "USR1",   "SEGV", "USR2",  "PIPE", "ALRM", "TERM", "STKFLT",
                                    "CHLD", "CONT",   "STOP", "TSTP",  "TTIN", "TTOU", "URG",  "XCPU",
                                    "XFSZ", "VTALRM", "PROF", "WINCH", "POLL", "PWR",  "SYS"};
  static_assert(SIGBUS == 7 && SIGSYS == names.size());
  return signal >= 1 && signal <= SIGSYS ? text_of("SIG{}", names.at(signal - 1)) : text_of("signal {}", signal);
}

}  // namespace aorta
