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

Reply ask_for_unknown_extension(const Value& request) {
  const auto extension = load_library(request["plugin"].text()).plugin.extension;
  if (extension == nullptr || extension("aorta.no-such-extension/1") == nullptr) return {};
  return {Reply::Outcome::fault, "returned a table for an extension id that does not exist"};
}

// If aorta was killed while sending them, the reports that are there must stay as they are.
Reply report_results_that_follow(const Value& request) {
  const auto results = receive_message(helper_socket);
  if (!results) fail("the results to report did not arrive");
  return write_report(request, *results);
}

Reply dispatch_request(const Value& request) {
  const auto& op = request["op"].text();
  if (op == "read") return summarize_recording(request);
  if (op == "prepare") return prepare_launch(request);
  if (op == "finish") return finish_pass(request);
  if (op == "load") return {.body = load_library(request["plugin"].text()).described};
  if (op == "configure") return configure_collector(request);
  if (op == "probe") return probe_collector(request);
  if (op == "recognise") return recognise_paths(request);
  if (op == "extension") return ask_for_unknown_extension(request);
  if (op == "report") return report_results_that_follow(request);
  fail("unknown request '{}'", op);
}

Reply answer_request(const std::string& message) {
  try {
    return dispatch_request(parse_json(message));
  } catch (const PluginFault& error) {
    return {Reply::Outcome::fault, error.what()};
  } catch (const Error& error) {
    return {Reply::Outcome::invalid, error.what()};
  } catch (const std::exception& error) {
    return {Reply::Outcome::fault, text_of("threw an exception: {}", error.what())};
  } catch (...) {
    return {Reply::Outcome::fault, "threw an exception"};
  }
}

}  // namespace

int serve_plugin_calls() {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::prctl(PR_SET_NAME, "aorta-worker");
  ::fcntl(helper_socket, F_SETFD, FD_CLOEXEC);
  // A plugin must not eat the input that a trial may inherit.
  ::dup2(open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO);
  while (const auto message = receive_message(helper_socket)) {
    auto reply = answer_request(*message);
    Value answer = Value::Object{
        {"outcome", static_cast<int>(reply.outcome)}, {"message", reply.message}, {"warnings", reply.warnings}};
    answer.set("body", std::move(reply.body));
    (void)std::fflush(stdout);
    if (!send_message(helper_socket, to_json(answer, JsonStyle::bytes))) break;
  }
  // A plugin's exit handlers could hang, and aorta is waiting.
  ::_exit(0);
}

}  // namespace aorta
