#include "core/measure/series.hpp"

namespace aorta {

void Tally::merge(const Tally& other) {
  calls += other.calls;
  untimed_calls += other.untimed_calls;
  add_time(other.total_ns);
  calls_unknown |= other.calls_unknown;
  overflowed |= other.overflowed;
}

Value Tally::share_of(const Tally& whole) const {
  if (!has_time() || !whole.has_time() || whole.total_ns == 0) return {};
  return static_cast<double>(total_ns) / static_cast<double>(whole.total_ns);
}

void Series::add(const aorta_total& total) {
  tally_.merge({.calls = total.calls, .total_ns = total.total_ns, .calls_unknown = total.calls == 0});
  min_ns_ = std::min(min_ns_, total.min_ns);
  max_ns_ = std::max(max_ns_, total.max_ns);
  extremes_unknown_ |= total.max_ns == 0;
  quantiles_unknown_ = true;
}

void Series::merge(Series&& other) {
  tally_.merge(other.tally_);
  min_ns_ = std::min(min_ns_, other.min_ns_);
  max_ns_ = std::max(max_ns_, other.max_ns_);
  bytes_ += other.bytes_;
  extremes_unknown_ |= other.extremes_unknown_;
  quantiles_unknown_ |= other.quantiles_unknown_;
  durations_.merge(std::move(other.durations_));
}

Value Series::to_value(const std::string& name, const Tally& whole) {
  const bool timed = tally_.has_time();
  const auto quantile = [&](double q) -> Value {
    if (!timed || quantiles_unknown_) return {};
    return std::clamp(durations_.quantile(q), static_cast<double>(min_ns_), static_cast<double>(max_ns_));
  };
  const auto extreme = [&](std::int64_t ns) { return timed && !extremes_unknown_ ? Value(ns) : Value(); };
  Value mean;
  if (timed && !tally_.calls_unknown) {
    mean = static_cast<double>(tally_.total_ns) / static_cast<double>(tally_.calls - tally_.untimed_calls);
  }
  Value entry = Value::Object{{"name", name},
                              {"calls", tally_.calls_value()},
                              {"total_ns", tally_.total_value()},
                              {"mean_ns", mean},
                              {"median_ns", quantile(0.5)},
                              {"p99_ns", quantile(0.99)},
                              {"min_ns", extreme(min_ns_)},
                              {"max_ns", extreme(max_ns_)},
                              {"share", tally_.share_of(whole)}};
  if (tally_.untimed_calls > 0) entry.set("untimed_calls", tally_.untimed_calls);
  if (bytes_ > 0) entry.set("bytes", bytes_);
  if (!durations_.is_exact()) entry.set("quantiles_approximate", true);
  return entry;
}

}  // namespace aorta
