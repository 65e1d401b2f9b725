#include "core/trace/split/occupancy.hpp"

#include <algorithm>

namespace aorta {

void OccupancySweep::add(const GpuEvent& event) {
  constexpr std::size_t gaps_kept = 5;
  if (last_to_end_ == 0) origin_ns_ = busy_until_ns_ = event.start_ns;
  if (event.start_ns > busy_until_ns_) {
    const Pause gap{busy_until_ns_ - origin_ns_, event.start_ns - busy_until_ns_, last_to_end_, event.name};
    idle_ns_ += gap.length_ns;
    gaps_.insert(std::ranges::upper_bound(gaps_, gap.length_ns, std::greater(), &Pause::length_ns), gap);
    if (gaps_.size() > gaps_kept) gaps_.pop_back();
  }
  if (event.end_ns() >= busy_until_ns_) {
    busy_until_ns_ = event.end_ns();
    last_to_end_ = event.name;
  }
  if (event.is_copy) return;
  const auto shared_end = std::min(event.end_ns(), kernels_until_ns_);
  overlapped_ns_ += std::max<std::int64_t>(0, shared_end - std::max(event.start_ns, overlapped_until_ns_));
  overlapped_until_ns_ = std::max(overlapped_until_ns_, shared_end);
  kernels_until_ns_ = std::max(kernels_until_ns_, event.end_ns());
}

Occupancy OccupancySweep::result(const NameTable& names) const {
  const auto span = busy_until_ns_ - origin_ns_;
  Occupancy use{span, span - idle_ns_, idle_ns_, overlapped_ns_};
  for (const auto& gap : gaps_)
    use.longest_gaps.push_back({gap.start_ns, gap.length_ns, names.text(gap.after), names.text(gap.before)});
  return use;
}

}  // namespace aorta
