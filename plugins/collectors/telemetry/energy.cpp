#include "energy.hpp"

#include "support/format.hpp"

namespace aorta::telemetry {

void EnergyMeter::add(std::int64_t now_ns, Figure counter_j) {
  if (!counter_j) return;
  if (now_ns == 0) at_start_j_ = counter_j;
  if (!at_start_j_) return;
  // A reading that went backward is passed over.
  const auto joules = *counter_j - *at_start_j_;
  if (joules > updates_.peak().value_or(0)) updates_.add(time_of_update(now_ns), joules);
  last_read_ns_ = now_ns;
}

// It fell since the last reading, and a whole number of periods after the update before. Holding to both closes in on
// the counter's phase, so the times get finer than the readings are.
std::int64_t EnergyMeter::time_of_update(std::int64_t now_ns) const {
  const auto earliest = std::min(now_ns, std::max(last_read_ns_ + 1, now_ns - period_ns_));
  const auto middle = (earliest + now_ns) / 2;
  if (updates_.points().empty()) return middle;
  const auto before = updates_.points().back().time_ns;
  const auto periods = std::max<std::int64_t>(1, (middle - before + period_ns_ / 2) / period_ns_);
  return std::clamp(before + periods * period_ns_, earliest, now_ns);
}

TrialEnergy EnergyMeter::over(std::int64_t duration_ns, Figure sampled_power_w) const {
  if (!at_start_j_) return {.why_not = "has no energy counter that aorta can read"};
  // Each end is uncertain by a part of a period.
  if (const auto shortest = std::max(10 * period_ns_, 100 * millisecond); duration_ns < shortest) {
    return {.why_not =
                text_of("has an energy counter that is too coarse for a trial under {} ms. Make the trial longer",
                        shortest / millisecond)};
  }
  auto points = updates_.points();
  if (points.empty() || duration_ns - points.back().time_ns > std::max(300 * millisecond, duration_ns / 10))
    return {.why_not = "has an energy counter that stalled or went backward"};

  // The reading at the start dates from the update before it.
  const auto first_ns = points[0].time_ns;
  points.insert(points.begin(), {first_ns < period_ns_ ? first_ns - period_ns_ : -period_ns_ / 2, 0});
  const auto joules_at = [&](std::int64_t time_ns) {
    const auto next = std::ranges::upper_bound(points.begin() + 1, points.end() - 1, time_ns, {}, &Point::time_ns);
    const auto& last = next[-1];
    const auto watts = (next->value - last.value) / seconds(std::max<std::int64_t>(1, next->time_ns - last.time_ns));
    return last.value + watts * seconds(time_ns - last.time_ns);
  };
  const auto at_start = joules_at(0);
  const auto total = joules_at(duration_ns) - at_start;
  if (sampled_power_w > 0.0) {
    const auto ratio = total / (*sampled_power_w * seconds(duration_ns));
    if (ratio > 3 || ratio < 1.0 / 3)
      return {.why_not = "has an energy counter that disagrees with its power readings"};
  }

  TrialEnergy energy{.joules = {{0, 0}}};
  for (const auto& [time_ns, joules] : points) {
    if (time_ns > 0 && time_ns < duration_ns) energy.joules.push_back({time_ns, joules - at_start});
  }
  energy.joules.push_back({duration_ns, total});
  return energy;
}

}  // namespace aorta::telemetry
