#include "core/trial/service/server.hpp"

#include <fcntl.h>

#include "core/trial/service/network.hpp"
#include "support/interrupt.hpp"

namespace aorta {

Server::Server(const ServiceSettings& settings, const WrappedCommand& command, const LaunchOptions& options, int port,
               const std::string& folder, const std::optional<std::string>& earlier_failure)
    : port_(port), paths_{folder + "/stdout.log", folder + "/stderr.log"}, refusal_(command.refusal) {
  if (refusal_) return;
  ensure_real_folder(folder);
  for (const std::size_t at : {0, 1})
    logs_.at(at) = open_file(paths_.at(at), O_RDWR | O_CREAT | O_TRUNC | O_APPEND | O_NOFOLLOW);
  if (earlier_failure) {
    failure_ = "was not started again, because in an earlier trial it " + *earlier_failure;
    return;
  }
  // The client would measure that other server in every cell.
  if (settings.endpoint && ask_endpoint(*settings.endpoint, port).is_listening) {
    failure_ = text_of("was not started, because another program listens on port {}. End that, or use {}",
                       replace_all(settings.endpoint->port, port_placeholder, std::to_string(port)), port_placeholder);
    return;
  }
  auto own = options;
  own.streams = {options.streams[0], logs_[0].get(), logs_[1].get()};
  launcher_.start(command.argv, command.env, own);
  is_running_ = true;
  failure_ = wait_until_ready(settings);
  if (failure_) logs_at_stop_ = stop().logs_at_stop;
  throw_if_interrupted();
}

Server::~Server() {
  try {
    stop();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the launcher kills the tree when its socket closes
  }
}

std::optional<std::string> Server::wait_until_ready(const ServiceSettings& settings) {
  const double started = monotonic_seconds();
  for (double waited = 0; interrupt_count() == 0; waited = monotonic_seconds() - started) {
    if (const auto& ending = death(std::clamp(waited / 20, 0.005, 0.5))) {
      return text_of("{} before it was ready{}", ending->start_error ? "failed" : ending->describe(),
                     ending->is_clean() ? "; it must stay in the foreground" : "");
    }
    auto response = settings.endpoint ? ask_endpoint(*settings.endpoint, port_) : Readiness{true, true};
    if (response.is_ready && settings.log && !is_in_logs(*settings.log, {logs_[0].get(), logs_[1].get()}, {}))
      response = {true, false, "its log has no match for 'log'"};
    if (response.is_ready) return std::nullopt;
    if (waited > settings.timeout)
      return text_of("was not ready after {:g} s ('timeout' sets the limit): {}", settings.timeout, response.reason);
  }
  return "was interrupted";
}

const std::optional<Ending>& Server::death(double seconds) {
  if (is_running_ && launcher_.ends_within(seconds)) {
    is_running_ = false;
    death_ = launcher_.finish();
    if (death_->start_error) write_all(logs_[1].get(), *death_->start_error + "\n", paths_[1]);
  }
  return death_;
}

Ending Server::stop(int signal) {
  if (!std::exchange(is_running_, false)) return death_.value_or(Ending());
  return launcher_.stop(signal);
}

std::optional<Logs> Server::take_start_up_logs() {
  if (std::exchange(start_up_was_taken_, true)) return std::nullopt;
  return Logs{logs_[0].get(), logs_[1].get()};
}

void Server::skip_output() {
  for (const std::size_t at : {0, 1}) skipped_.at(at) = open_file_size(logs_.at(at).get());
}

void Server::copy_output(const Logs& logs) const {
  std::string buffer(1U << 16U, '\0');
  for (const std::size_t at : {0, 1}) {
    const auto end = open_file_size(logs_.at(at).get());
    for (auto offset = skipped_.at(at); offset < end; offset += buffer.size()) {
      const auto size = read_at(logs_.at(at).get(), buffer.data(), buffer.size(), offset, paths_.at(at));
      write_all(at == 0 ? logs.stdout_fd : logs.stderr_fd, {buffer.data(), size}, "a trial's copy of " + paths_.at(at));
    }
  }
}

}  // namespace aorta
