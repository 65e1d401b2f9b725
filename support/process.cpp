#include "support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "support/files.hpp"

namespace aorta {
namespace {

pid_t spawn_tool(Strings argv, int output) {
  const auto pointers = argv_pointers(argv);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t pid = -1;
  if (posix_spawnp(&pid, pointers[0], &actions, &attributes, pointers.data(), environ) != 0) pid = -1;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return pid;
}

}  // namespace

std::vector<char*> argv_pointers(Strings& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::optional<std::string> environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

NamedList<std::string> inherited_variables() {
  NamedList<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto name = text.substr(0, text.find('='));
    variables.push_back({std::string(name), std::string(text.substr(std::min(text.size(), name.size() + 1)))});
  }
  std::ranges::sort(variables, {}, &Named<std::string>::name);
  return variables;
}

std::string host_name() {
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "localhost";
}

std::int64_t microseconds_since_1970() {
  return std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::system_clock::now().time_since_epoch())
      .count();
}

int usable_cores() {
  cpu_set_t cores;
  // The call fails only where there are more cores than its set can hold.
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::int64_t clock_ns(int clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return std::int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

std::vector<std::int64_t> profiler_clocks_ns() { return {clock_ns(CLOCK_REALTIME), clock_ns(CLOCK_BOOTTIME)}; }

std::string utc_time(const char* format) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  ::gmtime_r(&now, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

std::optional<ToolOutput> run_tool(const Strings& argv, double timeout_seconds) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  const UniqueFd reading(ends[0]);
  const pid_t pid = spawn_tool(argv, UniqueFd(ends[1]).get());
  if (pid < 0) return std::nullopt;

  ToolOutput output;
  const double deadline = monotonic_seconds() + timeout_seconds;
  int status = 0;
  bool pipe_open = true;
  while (pipe_open || ::waitpid(pid, &status, WNOHANG) == 0) {
    if (monotonic_seconds() > deadline) {
      ::kill(-pid, SIGKILL);
      while (::waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
      return std::nullopt;
    }
    pollfd waiting{pipe_open ? reading.get() : -1, POLLIN, 0};
    if (::poll(&waiting, 1, pipe_open ? 100 : 1) <= 0) continue;
    std::array<char, 4096> buffer{};
    const auto count = ::read(reading.get(), buffer.data(), buffer.size());
    pipe_open = count != 0;
    if (count > 0 && output.text.size() < (1U << 20U))
      output.text.append(buffer.data(), static_cast<std::size_t>(count));
  }
  output.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  return output;
}

}  // namespace aorta
