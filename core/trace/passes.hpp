#pragma once

#include "core/model/summary.hpp"
#include "core/recipe/filter.hpp"
#include "core/trace/linked_steps.hpp"

namespace aorta {

// What to work out from a recording's events.
struct TraceGoals {
  bool timeline = false;
  bool occupancy = false;
  bool operators = false;
  bool places = false;  // modules, sources and shapes
  bool linked_steps = false;
  bool links_whole_recording = false;  // if it has no steps
  Window window{};
};

// Goes through the events in order of time, and adds to the summary what takes that order to know. `meanings` must
// have the goals' window, and outlive the result, which has no ranks unless the goals ask for linked steps.
LinkedSteps run_trace_passes(const EventLog& log, Meanings& meanings, const Filter& filter, const TraceGoals& goals,
                             Summary& summary, Strings& warnings);

// Of the first device that has a name.
std::string gpu_name_of(const Summary& summary);

}  // namespace aorta
