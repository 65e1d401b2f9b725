#pragma once

#include "plugins/collectors/rocprofv3/catalog.hpp"

namespace aorta::rocprofv3 {

struct Hardware {
  std::string architecture;
  const CounterCatalog* catalog = nullptr;  // says what derived counters are made of
};

// Packs counters into the fewest passes that the slots of the GPU's blocks allow. The counters of one group share a
// pass where they fit. `fillers` join only where a slot is free. A level counter brings its accumulator.
std::vector<Strings> pack_counters(const Hardware& hardware, const std::vector<Strings>& groups,
                                   const Strings& fillers = {});

}  // namespace aorta::rocprofv3
