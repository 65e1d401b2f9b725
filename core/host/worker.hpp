#pragma once

#include "core/host/requests.hpp"
#include "core/host/results_file.hpp"
#include "support/helper_process.hpp"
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
    Reply<typename Request::Answer> reply;
    const auto answer = exchange(Request::callback, to_json(request, JsonStyle::bytes), file, input_bytes, reply);
    if (answer) read_json(*answer, slot_of(reply));
    return reply;
  }
  Reply<Strings> report(ReportRequest request, const ResultsFile& results, std::uint64_t replay_bytes = 0);
  double timeout() const { return timeout_; }

 private:
  // Nothing if the worker did not answer; `status` then says why.
  std::optional<std::string> exchange(Callback callback, std::string_view request, int file, std::uint64_t input_bytes,
                                      CallStatus& status);

  double timeout_;
  std::optional<HelperProcess> process_;
};

}  // namespace aorta
