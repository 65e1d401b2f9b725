#pragma once

#include <map>

#include "core/measure/event_log.hpp"

namespace aorta {

// Finds copies that enclose later work of their own stream. A stream runs its work in order, so their ends are wrong.
class OverlongCopies {
 public:
  // In order of time, in a first pass.
  void watch(const GpuEvent& event) {
    constexpr std::int64_t least_overhang_ns = 50'000;
    if (event.stream == 0 || (!event.is_copy && event.start_ns >= last_end_ns_)) return;
    auto& copy = latest_[{event.process, event.device, event.stream}];
    if (copy.is_copy && event.start_ns > copy.start_ns && event.correlation != copy.correlation &&
        event.end_ns() + least_overhang_ns < copy.end_ns() && ends_.size() < most_kept)
      ends_.try_emplace({copy.process, copy.start_ns, copy.correlation}, event.start_ns);
    if (event.is_copy) copy = event;
    if (event.is_copy) last_end_ns_ = std::max(last_end_ns_, event.end_ns());
  }

  // In a later pass: ends such a copy where the next work begins.
  void shorten(GpuEvent& event) const {
    if (!event.is_copy) return;
    if (const auto end = ends_.find({event.process, event.start_ns, event.correlation}); end != ends_.end())
      event.length_ns = end->second - event.start_ns;
  }

  std::size_t count() const { return ends_.size(); }

 private:
  static constexpr std::size_t most_kept = 100'000;

  std::map<std::tuple<std::uint32_t, std::int32_t, std::uint32_t>, GpuEvent> latest_;  // copy of each stream
  std::int64_t last_end_ns_ = 0;
  std::map<std::tuple<std::uint32_t, std::int64_t, std::uint64_t>, std::int64_t> ends_;
};

}  // namespace aorta
