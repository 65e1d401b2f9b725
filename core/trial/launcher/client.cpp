#include "core/trial/launcher/client.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <fcntl.h>
#include <csignal>
#include <cstring>
#include <system_error>

#include "core/trial/launcher/orphans.hpp"
#include "core/trial/launcher/protocol.hpp"
#include "support/descriptors.hpp"
#include "support/error.hpp"
#include "support/install.hpp"
#include "support/interrupt.hpp"

namespace aorta {
namespace {

std::int64_t nanoseconds(double seconds) { return static_cast<std::int64_t>(std::min(seconds, 1e9) * 1e9); }

std::string explain_start_error(int error, const std::string& program, const Variables& env) {
  if (auto reason = why_not_runnable(program, env)) return *reason;
  const auto* hint = error == ENOEXEC  ? " A script needs a first line such as #!/bin/sh."
                     : error == ENOENT ? " The interpreter on its first line is missing, or that line ends in CRLF."
                                       : "";
  return text_of("cannot start '{}': {}.{}", program, std::generic_category().message(error), hint);
}

Ending ending_of(const launch::Result& result) {
  Ending ending;
  ending.timed_out = result.timed_out != 0;
  ending.exit_code = WIFEXITED(result.wait_status) ? WEXITSTATUS(result.wait_status) : -WTERMSIG(result.wait_status);
  if (ending.timed_out) ending.exit_code = -1;
  if (result.start_error != 0)
    ending.exit_code = result.start_error == ENOENT ? 127 : (result.start_error == EACCES ? 126 : 1);
  ending.wall_ns = result.wall_ns;
  ending.user_ns = result.user_ns;
  ending.system_ns = result.system_ns;
  ending.peak_memory_bytes = result.peak_memory_bytes;
  ending.stragglers = result.stragglers;
  if (result.stdout_bytes_at_stop >= 0 && result.stderr_bytes_at_stop >= 0)
    ending.logs_at_stop = {static_cast<std::uint64_t>(result.stdout_bytes_at_stop),
                           static_cast<std::uint64_t>(result.stderr_bytes_at_stop)};
  return ending;
}

}  // namespace

std::string in_folder(const std::string& folder, const std::string& program) {
  return folder.empty() || program.starts_with('/') || !has_text(program, "/") ? program : path_join(folder, program);
}

std::optional<std::string> why_not_runnable(const std::string& program, const Variables& env) {
  if (find_program(program, search_path(env))) return std::nullopt;
  const bool is_path = has_text(program, "/");
  if (is_path && is_folder(program)) return text_of("the command '{}' is a folder", program);
  if (is_path && path_exists(program))
    return text_of("the command '{}' is not executable; run chmod +x on it", program);
  const auto hint = is_regular_file(program) ? text_of(" Write ./{} for the one in this folder.", program)
                    : has_text(program, " ") ? " Give each argument as a word of its own; no shell is involved."
                                             : "";
  return text_of("the command '{}' was not found{}.{}", program, is_path ? "" : " on PATH", hint);
}

Launcher::Launcher() : helper_(installed_path("libexec/aorta/aorta-launch"), {launch::process_name}) {
  adopt_orphans();
}

void Launcher::start(const Strings& argv, const Variables& env, const LaunchOptions& options) {
  program_ = in_folder(options.folder, argv[0]);
  env_ = env;
  std::string bytes(sizeof(launch::Request), '\0');
  const auto add = [&](const std::string& text) { bytes.append(text.c_str(), text.size() + 1); };
  add(options.folder);
  add(has_text(argv[0], "/") ? argv[0] : find_program(argv[0], search_path(env)).value_or(""));
  for (const auto& word : argv) add(word);
  if (!options.folder.empty()) add("PWD=" + options.folder);
  for (const auto& [name, value] : env) add(value ? name + "=" + *value : name);
  const launch::Request request{0, static_cast<std::uint32_t>(argv.size()),
                                options.timeout ? std::max<std::int64_t>(1, nanoseconds(*options.timeout)) : 0,
                                nanoseconds(options.grace), bytes.size() - sizeof request};
  std::memcpy(bytes.data(), &request, sizeof request);

  const auto sent = send_with_descriptors(helper_.socket(), bytes, options.streams, 0);
  if (sent < 0) fail_errno("reach", "aorta-launch");
  write_all(helper_.socket(), std::string_view(bytes).substr(static_cast<std::size_t>(sent)), "aorta-launch");
}

void Launcher::send_stop(int signal) {
  const launch::Request request{.stop_signal = signal};
  ::send(helper_.socket(), &request, sizeof request, MSG_NOSIGNAL);
}

Ending Launcher::run(const Strings& argv, const Variables& env, const LaunchOptions& options) {
  throw_if_interrupted();
  start(argv, env, options);
  return watch(options);
}

Ending Launcher::watch(const LaunchOptions& options) {
  int interrupts_forwarded = 0;
  bool watch_stopped_it = false;
  for (Wait event;
       (event = wait_for(helper_.socket(), POLLIN, options.watch_interval, interrupts_forwarded)) != Wait::ready;) {
    if (event == Wait::interrupted) {
      ++interrupts_forwarded;
      send_stop(options.forwards_sigint && last_interrupt_signal() == SIGINT ? SIGINT : SIGTERM);
    } else if (!watch_stopped_it && options.watch && options.watch()) {
      watch_stopped_it = true;
      send_stop(SIGTERM);
    }
  }
  auto ending = finish();
  // A scheduler signals the command directly as well; that is not the command's failure.
  if (was_stopped_ || !ending.is_clean()) throw_if_interrupted();
  ending.stopped_by_watch = watch_stopped_it && was_stopped_;
  return ending;
}

bool Launcher::ends_within(double seconds) const {
  pollfd result{helper_.socket(), POLLIN, 0};
  return ::poll(&result, 1, static_cast<int>(seconds * 1000)) > 0;
}

Ending Launcher::stop(int signal) {
  for (send_stop(signal); wait_for(helper_.socket(), POLLIN, 1e9, interrupt_count()) != Wait::ready;)
    send_stop(SIGKILL);
  return finish();
}

Ending Launcher::finish() {
  launch::Result result;
  if (::recv(helper_.socket(), &result, sizeof result, MSG_WAITALL) != sizeof result) {
    helper_.kill();
    kill_orphans();
    fail("aorta-launch, the helper that runs commands, was killed. Run the same command again to resume.");
  }
  auto ending = ending_of(result);
  was_stopped_ = result.stopped != 0;
  if (result.start_error != 0) ending.start_error = explain_start_error(result.start_error, program_, env_);
  return ending;
}

std::optional<ToolOutput> run_long_tool(const Strings& argv, double timeout_seconds) {
  constexpr double grace_seconds = 15;
  const ScratchFolder scratch;
  const auto log = path_join(scratch.path(), "log");
  const auto input = open_file("/dev/null", O_RDONLY);
  const auto output = open_file(log, O_WRONLY | O_CREAT | O_APPEND);
  const auto ending =
      Launcher().run(argv, {}, {{input.get(), output.get(), output.get()}, timeout_seconds, grace_seconds});
  if (ending.timed_out) return std::nullopt;
  return ToolOutput{ending.exit_code, ending.start_error.value_or(read_file(log, 1U << 20U))};
}

}  // namespace aorta
