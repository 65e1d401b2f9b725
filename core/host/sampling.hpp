#pragma once

#include "core/host/worker.hpp"

namespace aorta {

// aorta's side of one call of a sampler, which lasts as long as the command runs. The worker must be the sampler's own.
class Sampling {
 public:
  // Returns once the sampler is ready for the command to start, or has given up.
  Sampling(Worker& worker, const SampleRequest& request);
  Sampling(Sampling&&) = default;
  Sampling& operator=(Sampling&&) = delete;
  ~Sampling();

  // Sets the trial's clock to 0.
  void start(std::int64_t monotonic_ns) const;
  // Tells the sampler that the command has ended.
  void stop() const;
  Reply<Samplings> finish();

 private:
  Worker& worker_;
  UniqueFd control_;
  bool was_ready_ = false;
};

}  // namespace aorta
