#pragma once

#include "core/sweep/decision.hpp"

namespace aorta {

// `trials: auto`, `race` and `budget`: one more round of the cells that are still open.
class UntilSettled final : public Strategy {
 public:
  Decision decide(const Run& run) const override;
};

// What a trial of each of these cells has taken so far.
double seconds_of_a_round(const Run& run, const std::vector<const StoredCell*>& cells);

}  // namespace aorta
