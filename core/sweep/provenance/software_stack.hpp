#pragma once

#include <map>

#include "core/model/cell.hpp"
#include "schemas/results/stack.hpp"

namespace aorta {

// Finds the GPU libraries and frameworks that a cell's command would load, from files alone: nothing is run or
// imported.
class StackFinder {
 public:
  SoftwareStack stack_of(const Cell& cell);

 private:
  std::map<Strings, SoftwareStack> known_;  // most cells of a sweep have one environment
};

}  // namespace aorta
