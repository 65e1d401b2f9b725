#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <string_view>
#include <vector>

#include "core/trial/launcher/supervisor.hpp"
#include "support/descriptors.hpp"

namespace aorta::launch {
namespace {

bool receive_request(Request& request, std::array<int, 3>& streams) {
  return receive_with_descriptors(socket_fd, &request, sizeof request, streams, MSG_WAITALL) == sizeof request;
}

std::string_view variable_name(std::string_view entry) { return entry.substr(0, entry.find('=')); }

std::vector<char*> changed_environment(const std::vector<char*>& changes) {
  std::vector<char*> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.push_back(*entry);
  for (char* change : changes) {
    const auto name = variable_name(change);
    std::erase_if(environment,
                  [&](const char* entry) { return entry[0] == change[0] && variable_name(entry) == name; });
    if (change[name.size()] == '=') environment.push_back(change);
  }
  environment.push_back(nullptr);
  return environment;
}

bool serve_command(const Request& request, const std::array<int, 3>& streams, int signal_fd) {
  std::vector<char> payload(request.payload_bytes);
  if (::recv(socket_fd, payload.data(), payload.size(), MSG_WAITALL) != static_cast<ssize_t>(payload.size()))
    return false;
  std::vector<char*> argv;
  std::vector<char*> changes;
  const auto program_at = std::strlen(payload.data()) + 1;
  for (auto at = program_at + std::strlen(&payload[program_at]) + 1; at < payload.size();
       at += std::strlen(&payload[at]) + 1) {
    (argv.size() < request.argument_count ? argv : changes).push_back(&payload[at]);
  }
  argv.push_back(nullptr);
  const auto environment = changed_environment(changes);
  const auto result =
      supervise({payload.data(), &payload[program_at], argv.data(), environment.data(), streams}, request, signal_fd);
  for (const int fd : streams) ::close(fd);
  return ::send(socket_fd, &result, sizeof result, MSG_NOSIGNAL) == sizeof result;
}

int serve() {
  if (::fcntl(socket_fd, F_SETFD, FD_CLOEXEC) != 0) return 2;
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::prctl(PR_SET_NAME, process_name);
  // Ignored signals survive exec, and commands must start with none.
  for (int signal = 1; signal < NSIG; ++signal) (void)std::signal(signal, SIG_DFL);
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) sigaddset(&awaited, signal);
  ::sigprocmask(SIG_SETMASK, &awaited, nullptr);
  const int signal_fd = ::signalfd(-1, &awaited, SFD_CLOEXEC | SFD_NONBLOCK);
  if (signal_fd < 0) return 1;

  Request request;
  std::array<int, 3> streams{};
  while (receive_request(request, streams)) {
    // A stop that arrives here crossed paths with the command's end.
    if (request.stop_signal == 0 && !serve_command(request, streams, signal_fd)) break;
  }
  return 0;
}

}  // namespace
}  // namespace aorta::launch

int main() { return aorta::launch::serve(); }
