#include "core/trial/figures/measured_steps.hpp"

#include <numeric>

#include "core/model/steps.hpp"
#include "support/format.hpp"

namespace aorta {

void MeasuredSteps::add(double cost, std::size_t count) {
  const auto listed = std::min(count, most_listed - costs.size());
  costs.insert(costs.end(), listed, cost);
  unlisted += count - listed;
  unlisted_cost += cost * static_cast<double>(count - listed);
}

double MeasuredSteps::total_cost() const { return std::accumulate(costs.begin(), costs.end(), unlisted_cost); }

std::size_t MeasuredSteps::steady_count() const { return size() - warmup_before_counting(costs); }

void add_steps(MeasuredSteps steps, std::size_t wanted, Findings& findings) {
  if (steps.costs.empty()) return;
  steps.source.steps_run = std::max(steps.source.steps_run, steps.size());
  if (wanted > 0) {
    findings.warmup_steps = warmup_before_counting(steps.costs);
    steps.costs.resize(std::min(steps.costs.size(), *findings.warmup_steps + wanted));
    steps.unlisted = 0;
    steps.unlisted_cost = 0;
  }
  findings.step_definition = steps.source;
  if (steps.rate) {
    const auto steady =
        wanted > 0 ? without_warmup(steps.costs, *findings.warmup_steps) : find_steady_steps(steps.costs);
    findings.printed.add(*steps.rate, 1000 / steady.mean_ms);
    return;
  }
  findings.printed.add({step_time_metric, "ms", Direction::lower, MetricRole::step_time},
                       steps.total_cost() / static_cast<double>(steps.size()));
  findings.unlisted_steps = {steps.unlisted, steps.unlisted_cost};
  findings.step_times_ms = std::move(steps.costs);
  if (steps.unlisted > 0)
    findings.asides.push_back(text_of("only the first {} step times are listed; {} is the mean of all",
                                      MeasuredSteps::most_listed, step_time_metric));
}

}  // namespace aorta
