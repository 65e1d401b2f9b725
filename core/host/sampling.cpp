#include "core/host/sampling.hpp"

#include <poll.h>
#include <sys/socket.h>

#include "support/error.hpp"
#include "support/interrupt.hpp"

namespace aorta {

// The sampler sends a byte when it is ready, gets the time of the start, and then sees the socket end.
Sampling::Sampling(Worker& worker, const SampleRequest& request) : worker_(worker) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_errno("start", "a sampler");
  control_ = UniqueFd(ends[0]);
  worker.begin(request, UniqueFd(ends[1]).get());
  was_ready_ = wait_for(control_.get(), POLLIN, worker.timeout(), interrupt_count()) == Wait::ready;
}

Sampling::~Sampling() {
  if (control_.is_open()) worker_.abandon();
}

void Sampling::start(std::int64_t monotonic_ns) const {
  ::send(control_.get(), &monotonic_ns, sizeof monotonic_ns, MSG_NOSIGNAL);
}

void Sampling::stop() const { ::shutdown(control_.get(), SHUT_WR); }

Reply<Samplings> Sampling::finish() {
  stop();
  const auto control = std::move(control_);
  if (was_ready_) return worker_.end<SampleRequest>();
  worker_.abandon();
  return {{Outcome::hung,
           text_of("was not ready to sample after {:.0f} s (--plugin-timeout sets the limit)", worker_.timeout())}};
}

}  // namespace aorta
