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

std::optional<std::string> Worker::exchange(Callback callback, std::string_view request, int file,
                                            std::uint64_t input_bytes, CallStatus& status) {
  const double seconds =
      callback == Callback::load ? std::min(timeout_, 10.0) : timeout_ + static_cast<double>(input_bytes) / 1e6;
  if (process_ && process_->has_ended()) process_.reset();  // killed while idle, which is no plugin's fault
  if (!process_) process_.emplace("/proc/self/exe", Strings{"aorta", "__worker"});
  const double deadline = monotonic_seconds() + seconds;
  // The first Ctrl-C lets a finished trial be read and reported. Another one ends the wait.
  const int interrupts_allowed = std::max(1, interrupt_count());
  auto waited = Wait::ready;
  const SocketWaiter wait = [&](short events) {
    waited = wait_for(process_->socket(), events, deadline - monotonic_seconds(), interrupts_allowed);
    return waited == Wait::ready;
  };

  const bool sent = send_message(process_->socket(), callback, request, file, wait);
  if (auto answer = sent ? receive_message(process_->socket(), wait) : std::nullopt) return std::move(answer->text);

  const int ending = process_->kill();
  process_.reset();
  if (waited == Wait::interrupted) throw Interrupted{};
  const auto cause = waited == Wait::timed_out ? text_of("hung for {:.0f} s (--plugin-timeout sets the limit)", seconds)
                     : WIFSIGNALED(ending)     ? text_of("crashed with {}", signal_name(WTERMSIG(ending)))
                                               : text_of("ended its process with status {}", WEXITSTATUS(ending));
  status = {waited == Wait::timed_out ? Outcome::hung : Outcome::fault, text_of("{} in {}", cause, name_of(callback))};
  return std::nullopt;
}

}  // namespace aorta
