#pragma once

#include <optional>
#include <string_view>

#include "core/host/reply.hpp"
#include "support/helper_process.hpp"

namespace aorta {

// aorta's side of the process that holds the plugins. One worker serves a whole sweep; if a plugin crashes or
// hangs in it, that call is a fault and the next call starts another.
class Worker {
 public:
  explicit Worker(double timeout_seconds) : timeout_(timeout_seconds) {}

  // `request` has "op" and the members that core/host/worker reads for it. A call that must get through
  // `input_bytes` is allowed a second more for each megabyte.
  Reply call(const Value& request, std::uint64_t input_bytes = 0, std::string_view attachment = {});

  // For calls that only load a plugin.
  Reply quick_call(const Value& request);

  double timeout() const { return timeout_; }

 private:
  Reply exchange(const Value& request, std::string_view attachment, double seconds);

  double timeout_;
  std::optional<HelperProcess> process_;
};

}  // namespace aorta
