#pragma once

#include "core/host/channel.hpp"
#include "core/host/requests.hpp"
#include "core/host/results_file.hpp"
#include "support/helper_process.hpp"
#include "support/interrupt.hpp"
#include "support/json.hpp"

namespace aorta {

// aorta's side of the process that holds the plugins. One worker serves a whole sweep; if a plugin crashes or
// hangs in it, that call is a fault and the next call starts another.
class Worker {
 public:
  explicit Worker(double timeout_seconds) : timeout_(timeout_seconds) {}

  // A call that must get through `input_bytes` is allowed a second more for each megabyte.
  template <typename Request>
  Reply<typename Request::Answer> call(const Request& request, std::uint64_t input_bytes = 0, int file = -1) {
    begin(request, file);
    return end<Request>(input_bytes);
  }
  // The two halves of a call that goes on while aorta does something else. Its time counts from the second.
  template <typename Request>
  void begin(const Request& request, int file) {
    send(Request::callback, to_json(request, JsonStyle::bytes), file);
  }
  template <typename Request>
  Reply<typename Request::Answer> end(std::uint64_t input_bytes = 0) {
    Reply<typename Request::Answer> reply;
    if (const auto answer = receive(Request::callback, input_bytes, reply)) read_json(*answer, slot_of(reply));
    return reply;
  }
  // In place of the second half. Returns the worker's wait status.
  int abandon();
  Reply<Strings> report(ReportRequest request, const ResultsFile& results, std::uint64_t replay_bytes = 0);
  double timeout() const { return timeout_; }

 private:
  void send(Callback callback, std::string_view request, int file);
  // Nothing if the worker did not answer; `status` then says why.
  std::optional<std::string> receive(Callback callback, std::uint64_t input_bytes, CallStatus& status);
  SocketWaiter waiter(int socket, double seconds);

  double timeout_;
  Wait waited_ = Wait::ready;
  bool was_sent_ = false;
  std::optional<HelperProcess> process_;
};

}  // namespace aorta
