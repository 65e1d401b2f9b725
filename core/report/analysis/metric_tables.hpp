#pragma once

#include "core/measure/counters/definitions.hpp"
#include "core/model/summary.hpp"

namespace aorta {

// What limits each of the longest kernels, and a blank line. Empty if that is not known.
std::string limiter_lines(const Summary& summary);

// Each metric in its own table, and why the others are absent.
std::string all_metric_tables(const Summary& summary);
std::string first_metric_table(const Summary& summary);
// With `top` 0, metrics of the L2 channels are also listed by channel.
std::string table_of_metrics(const Summary& summary, const std::string& name,
                             const std::vector<const MetricDefinition*>& metrics, std::size_t top);

}  // namespace aorta
