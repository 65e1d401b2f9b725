#include "core/measure/series.hpp"

namespace aorta {

void Tally::merge(const Tally& other) {
  calls += other.calls;
  untimed_calls += other.untimed_calls;
  add_time(other.total_ns);
  calls_unknown |= other.calls_unknown;
  overflowed |= other.overflowed;
}

std::optional<double> Tally::share_of(const Tally& whole) const {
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
  pageable_bytes_ += other.pageable_bytes_;
  extremes_unknown_ |= other.extremes_unknown_;
  quantiles_unknown_ |= other.quantiles_unknown_;
  durations_.merge(std::move(other.durations_));
}

SeriesRow Series::row(const std::string& name, const Tally& whole) {
  SeriesRow row{.name = name,
                .calls = tally_.known_calls(),
                .total_ns = tally_.known_total(),
                .share = tally_.share_of(whole),
                .untimed_calls = tally_.untimed_calls,
                .bytes = bytes_,
                .pageable_bytes = pageable_bytes_,
                .quantiles_approximate = !durations_.is_exact()};
  if (!tally_.has_time()) return row;
  if (!tally_.calls_unknown)
    row.mean_ns = static_cast<double>(tally_.total_ns) / static_cast<double>(tally_.calls - tally_.untimed_calls);
  if (!extremes_unknown_) {
    row.min_ns = min_ns_;
    row.max_ns = max_ns_;
  }
  if (quantiles_unknown_) return row;
  const auto quantile = [&](double q) {
    return std::clamp(durations_.quantile(q), static_cast<double>(min_ns_), static_cast<double>(max_ns_));
  };
  row.median_ns = quantile(0.5);
  row.p99_ns = quantile(0.99);
  return row;
}

}  // namespace aorta
