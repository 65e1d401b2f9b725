#include "core/host/worker.hpp"

#include <sys/wait.h>

#include "core/host/channel.hpp"
#include "support/format.hpp"
#include "support/interrupt.hpp"
#include "support/json.hpp"
#include "support/process.hpp"

namespace aorta {

Reply<Strings> Worker::report(ReportRequest request, const ResultsFile& results, std::uint64_t replay_bytes) {
  request.outline_offset = results.outline_offset();
  return call(request, replay_bytes + results.size(), results.descriptor());
}

SocketWaiter Worker::waiter(int socket, double seconds) {
  // The first Ctrl-C lets a finished trial be read and reported. Another one ends the wait.
  return [this, socket, deadline = monotonic_seconds() + seconds,
          interrupts_allowed = std::max(1, interrupt_count())](short events) {
    waited_ = wait_for(socket, events, deadline - monotonic_seconds(), interrupts_allowed);
    return waited_ == Wait::ready;
  };
}

void Worker::send(Callback callback, std::string_view request, int file) {
  if (process_ && process_->has_ended()) process_.reset();  // killed while idle, which is no plugin's fault
  if (!process_) process_.emplace("/proc/self/exe", Strings{"aorta", "__worker"});
  waited_ = Wait::ready;
  was_sent_ = send_message(process_->socket(), callback, request, file, waiter(process_->socket(), timeout_));
}

int Worker::abandon() {
  const int ending = process_ ? process_->kill() : 0;
  process_.reset();
  return ending;
}

std::optional<std::string> Worker::receive(Callback callback, std::uint64_t input_bytes, CallStatus& status) {
  const double seconds =
      callback == Callback::load ? std::min(timeout_, 10.0) : timeout_ + static_cast<double>(input_bytes) / 1e6;
  if (auto answer = was_sent_ && process_ ? receive_message(process_->socket(), waiter(process_->socket(), seconds))
                                          : std::nullopt)
    return std::move(answer->text);

  const int ending = abandon();
  if (waited_ == Wait::interrupted) throw Interrupted{};
  const auto cause = waited_ == Wait::timed_out
                         ? text_of("hung for {:.0f} s (--plugin-timeout sets the limit)", seconds)
                     : WIFSIGNALED(ending) ? text_of("crashed with {}", signal_name(WTERMSIG(ending)))
                                           : text_of("ended its process with status {}", WEXITSTATUS(ending));
  status = {waited_ == Wait::timed_out ? Outcome::hung : Outcome::fault, text_of("{} in {}", cause, name_of(callback))};
  return std::nullopt;
}

}  // namespace aorta
