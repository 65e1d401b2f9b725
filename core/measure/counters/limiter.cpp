#include "core/measure/counters/limiter.hpp"

#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

// Peaks are theoretical: a plain copy, which nothing but memory holds back, can stay near this.
constexpr double least_share_that_limits = 0.5;

}  // namespace

std::optional<Limiter> find_limiter(const Definitions& definitions, const NamedList<MetricFigure>& metrics) {
  const MetricDefinition* busiest = nullptr;
  double share = 0;
  Strings seen;
  Strings unseen;
  for (const auto& metric : definitions.metrics) {
    if (metric.resource.empty()) continue;
    const auto* figure = find_named(metrics, metric.id);
    if (figure != nullptr && figure->impossible) return std::nullopt;
    const double peak = figure != nullptr ? figure->peak.value_or(0) : 0;
    append_unique(peak > 0 ? seen : unseen, metric.resource);
    if (peak <= 0 || (busiest != nullptr && figure->value / peak <= share)) continue;
    busiest = &metric;
    share = figure->value / peak;
  }
  if (busiest == nullptr) return std::nullopt;
  std::erase_if(unseen, [&](const std::string& resource) { return contains(seen, resource); });

  const auto evidence = text_of("{} is at {} of its peak", busiest->title, share_text(share));
  Limiter limiter{.metric = busiest->id, .share = share};
  if (share >= least_share_that_limits) {
    limiter.resource = busiest->resource;
    limiter.text = text_of("Limited by {}: {}.", busiest->resource, evidence);
  } else if (unseen.empty()) {
    limiter.text =
        text_of("Limited by latency or too little work, as no unit is saturated: {}, the most of any.", evidence);
  } else {
    limiter.text = text_of("No limit was found: {}, the most of any, and the use of {} is not known.", evidence,
                           list_words(unseen, 3));
  }
  return limiter;
}

}  // namespace aorta
