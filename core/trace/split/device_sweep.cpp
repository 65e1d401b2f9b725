#include "core/trace/split/device_sweep.hpp"

#include <algorithm>

namespace aorta {

namespace {

constexpr std::int64_t slices_of_a_step = 240;
constexpr std::size_t most_collectives = 20'000;
// A GPU takes some microseconds to start work that is queued. After longer it was waiting for something else.
constexpr std::int64_t longest_start_ns = 100'000;
// How long the queue may take to fill again after a wait has drained it.
constexpr std::int64_t longest_refill_ns = 2'000'000;

}  // namespace

DeviceSweep::DeviceSweep(StepEdges steps) : steps_(std::move(steps)), step_(steps_.steady_from) {
  auto steady = steps_.counted();
  if (steady.empty()) return;
  if (steps_.kinds.names.size() > 1) by_kind_.resize(steps_.kinds.names.size());
  const auto median = steady.begin() + std::ssize(steady) / 2;
  std::ranges::nth_element(steady, median, {},
                           [&](std::size_t step) { return std::pair(steps_.length_ns(step), step); });
  typical_ = *median;
  typical_slices_.resize(slices_of_a_step);
}

void DeviceSweep::close_step() {
  for (const auto cause : all_causes) {
    const auto part = static_cast<double>(std::exchange(this_step_[cause], 0));
    squares_[cause] += part * part;
  }
  ++step_;
}

void DeviceSweep::charge(std::int64_t until_ns, Source source) {
  auto from = now_ns_.value_or(until_ns);
  if (until_ns <= from) return;
  now_ns_ = until_ns;
  const auto add_to = [&](Sums& sums, std::int64_t ns) {
    sums.parts[source.cause] += ns;
    if (source.name != 0) sums.others[source].exposed_ns += ns;
  };
  add_to(whole_, until_ns - from);
  while (step_ < steps_.steady_to && until_ns > steps_.edges_ns[step_]) {
    const auto begin = steps_.edges_ns[step_];
    const auto end = steps_.edges_ns[step_ + 1];
    from = std::max(from, begin);
    const auto to = std::min(until_ns, end);
    if (steps_.counts(step_)) {
      add_to(steady_, to - from);
      if (!by_kind_.empty()) add_to(by_kind_[steps_.kind_of(step_)], to - from);
      this_step_[source.cause] += to - from;
    }
    const auto slice = (end - begin) / slices_of_a_step + 1;
    for (auto at = from; step_ == typical_ && at < to;) {
      const auto index = (at - begin) / slice;
      const auto next = at + std::min(to - at, slice - (at - begin) % slice);
      typical_slices_[static_cast<std::size_t>(index)][source.cause] += next - std::exchange(at, next);
    }
    if (until_ns < end) break;
    close_step();
  }
}

void DeviceSweep::charge_busy(std::int64_t until_ns) {
  for (const auto& reach : reaches_) charge(std::min(until_ns, reach.end_ns), reach.source);
}

void DeviceSweep::charge_idle(std::int64_t until_ns, const Origin* origin) {
  const auto from = now_ns_.value_or(until_ns);
  if (until_ns <= from) return;
  if (origin == nullptr || !origin->is_call || origin->follows_lost_launch) return charge(until_ns, {Cause::idle});
  if (origin->end_ns <= from)
    return charge(until_ns, {until_ns - from <= longest_start_ns ? Cause::launch : Cause::idle});

  if (origin->wait_end_ns != wait_end_ns_) {
    const bool is_in_a_series = origin->wait_end_ns - origin->wait_ns - wait_end_ns_ < longest_refill_ns;
    wait_debt_ns_ = std::min(longest_refill_ns, origin->wait_ns + (is_in_a_series ? wait_debt_ns_ : 0));
    wait_end_ns_ = origin->wait_end_ns;
  }
  const Source wait{Cause::sync, origin->wait_name};
  charge(std::min(until_ns, wait_end_ns_), wait);
  const auto pause = origin->start_ns - origin->pause_from_ns;
  const auto charge_pause = [&] { charge(std::min(until_ns, origin->start_ns), {Cause::host, origin->pause_name}); };
  if (pause > longest_refill_ns) charge_pause();
  // The host lost as much of its lead as it waited, and the wait is to blame for no more than that.
  if (const auto now = now_ns_.value_or(from); wait_debt_ns_ > 0 && now - wait_end_ns_ < longest_refill_ns) {
    const auto blamed = std::min(until_ns - now, wait_debt_ns_);
    wait_debt_ns_ -= blamed;
    charge(now + blamed, wait);
  }
  if (pause >= least_host_pause_ns) charge_pause();
  charge(std::min(until_ns, origin->end_ns + longest_start_ns), {Cause::launch});
  charge(until_ns, {Cause::idle});
}

void DeviceSweep::count(const GpuEvent& event, Source source, const Origin* origin) {
  const auto earlier_waits = std::exchange(waits_, std::max(waits_, origin != nullptr ? origin->waits : 0));
  const auto add_to = [&](Sums& sums) {
    auto& sum = source.cause == Cause::kernel ? sums.kernels[event.name] : sums.others[source];
    ++sum.calls;
    sum.total_ns += event.length_ns;
    sum.bytes += event.bytes;
    sums.launches += event.is_copy ? 0 : 1;
    sums.waits += waits_ - earlier_waits;
  };
  add_to(whole_);
  const bool is_steady = steps_.is_steady(event.start_ns) && steps_.counts(step_);
  if (is_steady) add_to(steady_);
  if (is_steady && !by_kind_.empty()) add_to(by_kind_[steps_.kind_of(step_)]);
  if (source.cause != Cause::communication || (!is_steady && steps_.count() > 0)) return;
  auto& lengths = collectives_[{event.label, event.name}];
  if (lengths.size() < most_collectives) lengths.push_back(event.length_ns);
}

void DeviceSweep::add(const GpuEvent& event, Cause work, const Origin* origin) {
  if (!now_ns_) now_ns_ = event.start_ns;
  charge_busy(event.start_ns);
  charge_idle(event.start_ns, origin);
  const Source source{work, work == Cause::kernel ? 0 : event.name, event.is_pageable};
  auto& reach = reaches_.at(static_cast<std::size_t>(work));
  if (event.end_ns() > reach.end_ns) reach = {event.end_ns(), source};
  count(event, source, origin);
}

void DeviceSweep::finish() { charge_busy(INT64_MAX); }

// Each slice is drawn as the cause that is owed the most, which keeps the shares true however fine the real parts are.
std::vector<Stretch> DeviceSweep::typical_step() const {
  std::vector<Stretch> stretches;
  Parts<std::int64_t> undrawn;
  for (const auto& slice : typical_slices_) {
    if (slice.total() == 0) continue;
    for (const auto cause : all_causes) undrawn[cause] += slice[cause];
    const auto chief = *std::ranges::max_element(all_causes, {}, [&](Cause cause) { return undrawn[cause]; });
    undrawn[chief] -= slice.total();
    if (stretches.empty() || stretches.back().cause != chief) stretches.push_back({chief});
    stretches.back().length_ns += slice.total();
  }
  return stretches;
}

}  // namespace aorta
