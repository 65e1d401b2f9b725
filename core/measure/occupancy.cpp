#include "core/measure/occupancy.hpp"

#include <algorithm>

namespace aorta {

Occupancy measure_occupancy(std::vector<Interval> intervals, const NameTable& names) {
  constexpr std::size_t gaps_kept = 5;
  struct Pause {
    std::int64_t start_ns, length_ns;
    aorta_name after, before;
  };
  std::ranges::sort(intervals, {}, &Interval::start_ns);
  const auto origin = intervals.front().start_ns;
  std::vector<Pause> gaps;
  std::int64_t idle = 0;
  std::int64_t overlapped = 0;
  std::int64_t busy_until = origin;
  std::int64_t overlapped_until = origin;
  aorta_name last_to_end = intervals.front().name;

  for (const auto& [start, end, name] : intervals) {
    if (start > busy_until) {
      idle += start - busy_until;
      const Pause gap{busy_until - origin, start - busy_until, last_to_end, name};
      gaps.insert(std::ranges::upper_bound(gaps, gap.length_ns, std::greater(), &Pause::length_ns), gap);
      if (gaps.size() > gaps_kept) gaps.pop_back();
    }
    const auto shared_end = std::min(end, busy_until);
    overlapped += std::max<std::int64_t>(0, shared_end - std::max(start, overlapped_until));
    overlapped_until = std::max(overlapped_until, shared_end);
    if (end >= busy_until) {
      busy_until = end;
      last_to_end = name;
    }
  }

  const auto span = busy_until - origin;
  Occupancy use{span, span - idle, idle, overlapped};
  for (const auto& gap : gaps)
    use.longest_gaps.push_back({gap.start_ns, gap.length_ns, names.text(gap.after), names.text(gap.before)});
  return use;
}

}  // namespace aorta
