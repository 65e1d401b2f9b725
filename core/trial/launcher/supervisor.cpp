#include "core/trial/launcher/supervisor.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <limits>
#include <optional>

#include "core/trial/launcher/shutdown.hpp"
#include "support/process_tree.hpp"

namespace aorta::launch {
namespace {

constexpr std::int64_t ns_per_second = 1'000'000'000;
constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kill_again_ns = ns_per_second / 50;
// A process stuck inside a GPU driver can outlast SIGKILL. The sweep must not wait for it for ever.
constexpr std::int64_t give_up_ns = 60 * ns_per_second;

std::int64_t now_ns() {
  timespec time{};
  ::clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * ns_per_second + time.tv_nsec;
}

std::int64_t to_ns(const timeval& time) { return time.tv_sec * ns_per_second + time.tv_usec * 1000; }

// Returns errno if the command could not be started. vfork is safe here: this program has no signal handlers.
__attribute__((noinline)) int start(const Command& command, pid_t& pid) {
  volatile int error = 0;
  sigset_t none;
  sigemptyset(&none);
  const pid_t child = ::vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) {
    ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int target = 0; target < 3; ++target) ::dup2(command.streams[static_cast<std::size_t>(target)], target);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    if (command.folder[0] == '\0' || ::chdir(command.folder) == 0)
      ::execve(command.program, command.argv, command.environment);
    error = errno;
    ::_exit(127);
  }
  pid = child;
  return child < 0 ? errno : error;
}

class Supervisor {
 public:
  Supervisor(const Request& request, int signal_fd) : request_(request), signal_fd_(signal_fd) {}

  Result run(const Command& command) {
    stdout_fd_ = command.streams[1];
    stderr_fd_ = command.streams[2];
    started_ = now_ns();
    result_.start_error = start(command, leader_);
    if (leader_ < 0) return result_;
    deadline_ = request_.timeout_ns > 0 ? started_ + request_.timeout_ns : never;
    do {
      wait_for_event();
    } while (reap() && escalate());
    if (leader_ != 0) {
      result_.wait_status = SIGKILL;
      result_.wall_ns = now_ns() - started_;
    }
    return result_;
  }

 private:
  bool is_stopping() const { return shutdown_ || killing_since_; }

  void wait_for_event() {
    std::array<pollfd, 2> events{{{signal_fd_, POLLIN, 0}, {orphaned_ ? -1 : socket_fd, POLLIN, 0}}};
    const auto left = std::max<std::int64_t>(0, deadline_ - now_ns());
    const timespec timeout{left / ns_per_second, left % ns_per_second};
    ::ppoll(events.data(), events.size(), deadline_ == never ? nullptr : &timeout, nullptr);
    woke_ = now_ns();
    signalfd_siginfo info{};
    // A scheduler signals every process of a job. aorta gets the signal too, and decides.
    if (events[0].revents != 0 && ::read(signal_fd_, &info, sizeof info) < 0) return;
    if (events[1].revents == 0) return;
    Request message;
    orphaned_ = ::recv(socket_fd, &message, sizeof message, MSG_WAITALL) != sizeof message;
    if (leader_ != 0) result_.stopped = 1;
    if (orphaned_ || is_stopping()) {
      kill_all();
    } else {
      ask_to_stop(message.stop_signal);
    }
  }

  // False once no child is left. As the subreaper, this process inherits every orphaned descendant.
  bool reap() {
    for (;;) {
      int status = 0;
      rusage usage{};
      const pid_t pid = ::wait4(-1, &status, WNOHANG, &usage);
      if (pid <= 0) return pid == 0;
      result_.user_ns += to_ns(usage.ru_utime);
      result_.system_ns += to_ns(usage.ru_stime);
      result_.peak_memory_bytes = std::max(result_.peak_memory_bytes, std::int64_t{usage.ru_maxrss} * 1024);
      if (pid != leader_) continue;
      leader_ = 0;
      result_.wait_status = status;
      result_.wall_ns = woke_ - started_;
      if (!is_stopping()) deadline_ = woke_ + settle_ns;
    }
  }

  // False to give up.
  bool escalate() {
    if (!is_stopping() && woke_ >= deadline_) {
      if (leader_ != 0) result_.timed_out = 1;
      if (leader_ == 0) result_.stragglers = static_cast<std::uint32_t>(descendants_of(::getpid()).size());
      ask_to_stop(SIGTERM);
    } else if (shutdown_ && woke_ < shutdown_->ends_ns()) {
      deadline_ = shutdown_->go_on(leader_, woke_);
    } else if (woke_ >= deadline_) {
      kill_all();
      return woke_ - killing_since_.value_or(woke_) < give_up_ns;
    }
    return true;
  }

  void ask_to_stop(int signal) {
    if (struct stat log{}; leader_ != 0 && ::fstat(stdout_fd_, &log) == 0) result_.stdout_bytes_at_stop = log.st_size;
    if (struct stat log{}; leader_ != 0 && ::fstat(stderr_fd_, &log) == 0) result_.stderr_bytes_at_stop = log.st_size;
    deadline_ = shutdown_.emplace(signal, woke_ + request_.grace_ns).go_on(leader_, woke_);
  }

  void kill_all() {
    shutdown_.reset();
    if (!killing_since_) killing_since_ = woke_;
    deadline_ = woke_ + kill_again_ns;
    const auto descendants = descendants_of(::getpid());
    if (leader_ != 0) ::kill(-leader_, SIGKILL);
    for (const auto& descendant : descendants) ::kill(descendant.pid, SIGKILL);
  }

  const Request& request_;
  int signal_fd_;
  int stdout_fd_ = -1;
  int stderr_fd_ = -1;
  Result result_;
  pid_t leader_ = 0;  // 0 once reaped
  std::optional<Shutdown> shutdown_;
  bool orphaned_ = false;
  std::int64_t started_ = 0;
  std::int64_t woke_ = 0;
  std::int64_t deadline_ = never;
  std::optional<std::int64_t> killing_since_;
};

}  // namespace

Result supervise(const Command& command, const Request& request, int signal_fd) {
  return Supervisor(request, signal_fd).run(command);
}

}  // namespace aorta::launch
