#pragma once

#include "core/measure/counters/definitions.hpp"
#include "schemas/results/profile.hpp"

namespace aorta {

// Which of the GPU's resources is nearest its peak. Nothing if the metrics show the use of none, or an impossible one.
std::optional<Limiter> find_limiter(const Definitions& definitions, const NamedList<MetricFigure>& metrics);

}  // namespace aorta
