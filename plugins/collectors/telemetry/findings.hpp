#pragma once

#include "watch.hpp"

namespace aorta::telemetry {

// Pushes the metrics, series, cautions and remarks of the GPUs that the command used.
void report_findings(const sdk::Call& call, const sdk::Sampling& sampling, const std::vector<Watch>& watches,
                     std::int64_t duration_ns);

}  // namespace aorta::telemetry
