#include "core/host/worker.hpp"

#include <sys/wait.h>

#include "core/host/channel.hpp"
#include "support/format.hpp"
#include "support/interrupt.hpp"
#include "support/json.hpp"
#include "support/process.hpp"

namespace aorta {

Reply Worker::call(const Value& request, std::uint64_t input_bytes, std::string_view attachment) {
  return exchange(request, attachment, timeout_ + static_cast<double>(input_bytes + attachment.size()) / 1e6);
}

Reply Worker::quick_call(const Value& request) { return exchange(request, {}, std::min(timeout_, 10.0)); }

Reply Worker::exchange(const Value& request, std::string_view attachment, double seconds) {
  if (!process_) process_.emplace("/proc/self/exe", Strings{"aorta", "__worker"});
  const double deadline = monotonic_seconds() + seconds;
  // The first Ctrl-C lets a finished trial be read and reported. Another one ends the wait.
  const int interrupts_allowed = std::max(1, interrupt_count());
  auto waited = Wait::ready;
  const SocketWaiter wait = [&](short events) {
    waited = wait_for(process_->socket(), events, deadline - monotonic_seconds(), interrupts_allowed);
    return waited == Wait::ready;
  };

  const bool sent = send_message(process_->socket(), to_json(request, JsonStyle::bytes), wait) &&
                    (attachment.empty() || send_message(process_->socket(), attachment, wait));
  if (const auto answer = sent ? receive_message(process_->socket(), wait) : std::nullopt) {
    auto reply = parse_json(*answer);
    return {static_cast<Reply::Outcome>(reply["outcome"].integer()), reply["message"].text(), reply["warnings"].texts(),
            std::move(reply.member("body"))};
  }

  const int status = process_->kill();
  process_.reset();
  if (waited == Wait::interrupted) throw Interrupted{};
  const auto cause = waited == Wait::timed_out ? text_of("hung for {:.0f} s (--plugin-timeout sets the limit)", seconds)
                     : WIFSIGNALED(status)     ? text_of("crashed with {}", signal_name(WTERMSIG(status)))
                                               : text_of("ended its process with status {}", WEXITSTATUS(status));
  return {Reply::Outcome::fault, text_of("{} in {}", cause, request["op"].text())};
}

}  // namespace aorta
