#pragma once

#include "core/model/summary.hpp"
#include "core/trace/linked_steps.hpp"

namespace aorta {

struct DiagnosisGoals {
  double bare_step_ns = 0;  // as timed without the profiler; 0 if it was not
  bool critical_path = false;
};

// Replays the steps, takes the profiler's cost out, lets each rule propose its fixes, and keeps those that gain.
// Nothing if there is nothing to replay.
std::optional<Diagnosis> diagnose(const LinkedSteps& linked, const Summary& summary, const DiagnosisGoals& goals);

}  // namespace aorta
