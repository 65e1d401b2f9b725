#pragma once

#include "core/measure/event_log.hpp"
#include "core/model/summary.hpp"

namespace aorta {

// Busy, idle and overlapped time of one device, whichever processes share it.
class OccupancySweep {
 public:
  // In order of time.
  void add(const GpuEvent& event);
  Occupancy result(const NameTable& names) const;

 private:
  struct Pause {
    std::int64_t start_ns, length_ns;
    aorta_name after, before;
  };

  std::int64_t origin_ns_ = 0;
  std::int64_t busy_until_ns_ = 0;
  std::int64_t kernels_until_ns_ = 0;
  std::int64_t overlapped_until_ns_ = 0;
  std::int64_t idle_ns_ = 0;
  std::int64_t overlapped_ns_ = 0;
  aorta_name last_to_end_ = 0;
  std::vector<Pause> gaps_;
};

}  // namespace aorta
