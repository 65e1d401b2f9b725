#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "core/host/channel.hpp"
#include "core/host/worker/library.hpp"
#include "core/host/worker/operations.hpp"
#include "support/helper_process.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

Reply<PluginInfo> describe_plugin(const LoadRequest& request) { return {{}, load_library(request.plugin).info}; }

Reply<NoAnswer> ask_for_unknown_extension(const ExtensionRequest& request) {
  const auto extension = load_library(request.plugin).plugin.extension;
  if (extension == nullptr || extension("aorta.no-such-extension/1") == nullptr) return {};
  return {{Outcome::fault, "returned a table for an extension id that does not exist"}};
}

template <typename Request, typename... More>
std::string serve(Reply<typename Request::Answer> (*operation)(const Request&, More...), const Message& message,
                  More... more) {
  return to_json(operation(parse_json<Request>(message.text), more...), JsonStyle::bytes);
}

std::string dispatch_request(const Message& message) {
  switch (message.callback) {
    case Callback::load: return serve(describe_plugin, message);
    case Callback::extension: return serve(ask_for_unknown_extension, message);
    case Callback::configure: return serve(configure_collector, message);
    case Callback::probe: return serve(probe_collector, message);
    case Callback::prepare:
    case Callback::attach: return serve(prepare_launch, message);
    case Callback::finish: return serve(finish_pass, message);
    case Callback::recognise: return serve(recognise_paths, message);
    case Callback::read: return serve(summarize_recording, message);
    case Callback::sample: return serve(sample_trial, message, message.file.get());
    case Callback::report: return serve(write_report, message, message.file.get());
  }
  fail("unknown request");
}

std::string answer_request(const Message& message) {
  CallStatus status;
  try {
    return dispatch_request(message);
  } catch (const PluginFault& error) {
    status = {Outcome::fault, error.what()};
  } catch (const SystemError& error) {
    status = {Outcome::system_error, error.what()};
  } catch (const Error& error) {
    status = {Outcome::invalid, error.what()};
  } catch (const std::exception& error) {
    status = {Outcome::fault, text_of("threw an exception: {}", error.what())};
  } catch (...) {
    status = {Outcome::fault, "threw an exception"};
  }
  return to_json(status, JsonStyle::bytes);
}

}  // namespace

int serve_plugin_calls() {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::prctl(PR_SET_NAME, "aorta-worker");
  // A scheduler signals every process of a job, and aorta still has reports to write. Tools that a plugin runs would
  // inherit SIG_IGN, unlike a handler.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) (void)std::signal(signal, [](int) {});
  ::fcntl(helper_socket, F_SETFD, FD_CLOEXEC);
  // A plugin must not eat the input that a trial may inherit.
  ::dup2(open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO);
  while (auto message = receive_message(helper_socket)) {
    const auto answer = answer_request(*message);
    message->file = UniqueFd();
    (void)std::fflush(stdout);
    if (!send_message(helper_socket, message->callback, answer)) break;
  }
  // A plugin's exit handlers could hang, and aorta is waiting.
  ::_exit(0);
}

}  // namespace aorta
