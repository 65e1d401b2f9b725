#pragma once

#include "core/sweep/bisect/suspects.hpp"

namespace aorta {

// The variables in which two sets differ. A cell has the good set, with some of those as the bad one has them.
class SuspectVariables final : public Suspects {
 public:
  SuspectVariables(Cell model, const Variables& good, const Variables& bad);

  std::vector<Cell> ends() const override { return {cell_of({}), cell_of(names_)}; }
  Narrowing follow(const std::vector<BisectionStep>& steps) const override;
  std::optional<Cell> remake(const Cell& stored) const override;

 private:
  Cell cell_of(const Strings& changed) const;
  Narrowing narrowed_to(const Strings& culprits) const;

  Cell model_;
  Variables changes_;
  Strings names_;
};

}  // namespace aorta
