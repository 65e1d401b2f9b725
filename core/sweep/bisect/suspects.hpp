#pragma once

#include "core/model/bisection_state.hpp"
#include "core/model/cell.hpp"
#include "schemas/results/bisection.hpp"

namespace aorta {

// What follows from the steps so far.
struct Narrowing {
  std::optional<Cell> next;  // to try; none once nothing more can be learnt
  // What `next` is held against, or else the pair that shows the finding.
  Cell good;
  Cell bad;
  Strings left;                // the suspects that have not been cleared
  std::vector<Culprit> found;  // the same with their details, once there is no `next`
  std::size_t suspects_at_first = 0;
  bool is_found = false;
};

// What a bisection searches among: commits, or variables.
class Suspects {
 public:
  virtual ~Suspects() = default;

  // The good end, then the bad one.
  virtual std::vector<Cell> ends() const = 0;
  virtual Narrowing follow(const std::vector<BisectionStep>& steps) const = 0;
  // A cell of an earlier sitting as the recipe makes it now; nothing if it is no suspect.
  virtual std::optional<Cell> remake(const Cell& stored) const = 0;
};

}  // namespace aorta
