#include "energy.hpp"

#include "support/format.hpp"

namespace aorta::telemetry {
namespace {

// Through at least two points, and straight on beyond its ends.
struct Polyline {
  std::vector<double> xs, ys;

  void add(double x, double y) {
    xs.push_back(x);
    ys.push_back(y);
  }
  double operator()(double x) const {
    const auto next = static_cast<std::size_t>(std::upper_bound(xs.begin() + 1, xs.end() - 1, x) - xs.begin());
    const double width = xs[next] - xs[next - 1];
    return width > 0 ? ys[next - 1] + (ys[next] - ys[next - 1]) * (x - xs[next - 1]) / width : ys[next];
  }
};

}  // namespace

EnergyMeter::EnergyMeter(std::int64_t period_ns) : period_ns_(period_ns) { sampled_.add(0, 0); }

void EnergyMeter::add_power(std::int64_t now_ns, Figure watts) {
  ++polls_since_read_;
  const auto last = sampled_.points().back();
  // Without readings the energy is spread evenly.
  if (now_ns > last.time_ns)
    sampled_.add(now_ns, last.value + std::max(1.0, watts.value_or(0)) * seconds(now_ns - last.time_ns));
}

void EnergyMeter::add(std::int64_t asked_ns, Figure counter_j, std::int64_t cost_ns) {
  due_ns_ = std::max(due_ns_, asked_ns) + 100 * cost_ns;
  awaits_update_ = false;
  if (asked_ns == 0) at_start_j_ = counter_j;
  if (!counter_j || !at_start_j_) return;
  const auto joules = *counter_j - *at_start_j_;
  const bool has_moved = joules > latest_j_;  // a reading that went backward is passed over
  if (has_moved) {
    const Point update{time_of_update(asked_ns), joules};
    const bool is_placed = asked_ns - last_read_ns_ < period_ns_;
    if (unplaced_) updates_.add(is_placed ? update.time_ns - period_ns_ : unplaced_->time_ns, unplaced_->value);
    unplaced_ = is_placed ? std::nullopt : std::optional(update);
    if (is_placed) {
      updates_.add(update.time_ns, joules);
      phase_ns_ = update.time_ns;
    }
    latest_j_ = joules;
    moved_after_ns_ = last_read_ns_;
    moved_by_ns_ = asked_ns;
  }
  awaits_update_ = has_moved ? polls_since_read_ > 1 : asked_ns - moved_by_ns_ < 3 * period_ns_;
  polls_since_read_ = 0;
  last_read_ns_ = asked_ns;
}

// It fell since the last reading, and a whole number of periods after an earlier update. Holding to both closes in on
// the counter's phase, so the times get finer than the readings are.
std::int64_t EnergyMeter::time_of_update(std::int64_t now_ns) const {
  const auto earliest = std::min(now_ns, std::max(last_read_ns_ + 1, now_ns - period_ns_));
  const auto middle = (earliest + now_ns) / 2;
  if (!phase_ns_) return middle;
  const auto periods = std::max<std::int64_t>(1, (middle - *phase_ns_ + period_ns_ / 2) / period_ns_);
  return std::clamp(*phase_ns_ + periods * period_ns_, earliest, now_ns);
}

// Each end is uncertain by a part of a period.
std::int64_t EnergyMeter::shortest_trial_ns() const { return std::max(10 * period_ns_, 100 * millisecond); }

bool EnergyMeter::wants_one_more(std::int64_t duration_ns, std::int64_t now_ns) const {
  return unplaced_ && duration_ns >= shortest_trial_ns() && now_ns < duration_ns + 2 * period_ns_;
}

bool EnergyMeter::has_stalled(std::int64_t duration_ns) const {
  // One that is seen to stand still may have stopped at any time in the rest before.
  const bool stands_still = last_read_ns_ - moved_by_ns_ > 150 * millisecond;
  const auto alive_ns = stands_still ? moved_after_ns_ : moved_by_ns_;
  return latest_j_ == 0 || duration_ns - alive_ns > std::max(300 * millisecond, duration_ns / 10);
}

std::vector<Point> EnergyMeter::spread(const std::vector<Point>& updates, std::int64_t duration_ns) const {
  Polyline sampled_by_time;
  for (const auto& [time_ns, sampled] : sampled_.points()) sampled_by_time.add(seconds(time_ns), sampled);
  Polyline counted_by_sampled;
  for (const auto& [time_ns, joules] : updates) counted_by_sampled.add(sampled_by_time(seconds(time_ns)), joules);
  // Past the last update the whole trial's ratio holds. That of one period can be far off, as the power readings lag.
  const auto [first, last] = std::pair(counted_by_sampled.xs.front(), counted_by_sampled.xs.back());
  counted_by_sampled.add(last + (last - first), 2 * updates.back().value);

  std::vector<Point> joules{{0, 0}};
  const auto add_point = [&](std::int64_t time_ns) {
    joules.push_back({time_ns, counted_by_sampled(sampled_by_time(seconds(time_ns))) - counted_by_sampled(0)});
  };
  for (const auto& point : sampled_.points()) {
    if (point.time_ns - joules.back().time_ns >= period_ns_ && point.time_ns < duration_ns) add_point(point.time_ns);
  }
  add_point(duration_ns);
  return joules;
}

TrialEnergy EnergyMeter::over(std::int64_t duration_ns, Figure sampled_power_w) const {
  if (!at_start_j_) return {.why_not = "has no energy counter that aorta can read"};
  if (duration_ns < shortest_trial_ns()) {
    return {.why_not =
                text_of("has an energy counter that is too coarse for a trial under {} ms. Make the trial longer",
                        shortest_trial_ns() / millisecond)};
  }
  if (has_stalled(duration_ns)) return {.why_not = "has an energy counter that stalled or went backward"};

  auto updates = updates_.points();
  if (unplaced_) updates.push_back(*unplaced_);
  // The reading at the start dates from the update before it.
  const auto first_ns = updates[0].time_ns;
  updates.insert(updates.begin(), {first_ns < period_ns_ ? first_ns - period_ns_ : -period_ns_ / 2, 0});
  // An update after the end also holds what the GPU drew then.
  if (updates.back().time_ns > duration_ns && updates.end()[-2].time_ns > duration_ns - period_ns_) updates.pop_back();
  auto joules = spread(updates, duration_ns);
  if (sampled_power_w > 0.0) {
    const auto ratio = joules.back().value / (*sampled_power_w * seconds(duration_ns));
    if (ratio > 3 || ratio < 1.0 / 3)
      return {.why_not = "has an energy counter that disagrees with its power readings"};
  }
  return {.joules = std::move(joules)};
}

}  // namespace aorta::telemetry
