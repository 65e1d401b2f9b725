#pragma once

#include "core/measure/timeline/origins.hpp"
#include "core/recipe/filter.hpp"

namespace aorta {

struct ReplayGoals {
  bool timeline = false;
  bool occupancy = false;
  bool may_have_steps = true;
  Window window{};
  OperatorTree* operators = nullptr;
};

// Goes through the events in order of time, and adds to the summary what takes that order to know.
void replay_events(const EventLog& log, const NameTable& names, const Filter& filter, const ReplayGoals& goals,
                   Summary& summary, Strings& warnings);

}  // namespace aorta
