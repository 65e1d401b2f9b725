#include "core/model/series.hpp"

#include <cmath>

#include "support/averages.hpp"

namespace aorta {
namespace {

double value_at(const TimeSeries& series, double ms) {
  const auto& times = series.times_ms;
  const auto next = static_cast<std::size_t>(std::ranges::upper_bound(times, ms) - times.begin());
  if (next == 0 || next == times.size()) return next == 0 ? series.values.front() : series.values.back();
  return std::lerp(series.values[next - 1], series.values[next],
                   (ms - times[next - 1]) / (times[next] - times[next - 1]));
}

}  // namespace

void thin_series(TimeSeries& series, std::size_t most) {
  if (series.values.size() <= most) return;
  const auto times = std::exchange(series.times_ms, {});
  const auto values = std::exchange(series.values, {});
  const double stretch = (times.back() - times.front()) / static_cast<double>(most - 1);
  for (auto first = times.begin(); first != times.end();) {
    const auto last = std::upper_bound(first, times.end(), *first + stretch);
    series.times_ms.push_back(mean_of({first, last}));
    series.values.push_back(
        mean_of({values.begin() + (first - times.begin()), values.begin() + (last - times.begin())}));
    first = last;
  }
}

std::optional<double> peak_energy_within(const std::vector<TimeSeries>& all, double length_ms) {
  std::vector<const TimeSeries*> counters;
  for (const auto& series : all) {
    if (series.name == "energy" && series.unit == "J") counters.push_back(&series);
  }
  if (counters.empty()) return std::nullopt;
  const auto& times = counters.front()->times_ms;
  std::optional<double> most;
  for (const double at : times) {
    for (const double from : {at, at - length_ms}) {
      if (from < times.front() || from + length_ms > times.back()) continue;
      double joules = 0;
      for (const auto* counter : counters) joules += value_at(*counter, from + length_ms) - value_at(*counter, from);
      most = std::max(most.value_or(0), joules);
    }
  }
  return most;
}

}  // namespace aorta
