#pragma once

#include "core/recipe/switches.hpp"
#include "core/sweep/decision.hpp"

namespace aorta {

// `aorta explain --try`. It runs the original, and then adds one switch at a time to those that have been kept. Each
// trial times bare steps and then records a few, so each cell comes with the findings that choose the next switch. At
// the end the result and the original run afresh, side by side.
class SwitchTrials final : public Strategy {
 public:
  SwitchTrials(Cell original, std::vector<Switch> switches)
      : original_(std::move(original)), switches_(std::move(switches)) {}

  Decision decide(const Run& run) const override;
  std::vector<Cell> first_cells() const override { return {cell_with({}).value()}; }
  std::optional<Cell> remake(const Cell& stored) const override { return cell_with(stored.mitigations); }

 private:
  // Nothing if one of the names is no switch.
  std::optional<Cell> cell_with(const Strings& names) const;

  Cell original_;
  std::vector<Switch> switches_;
};

}  // namespace aorta
