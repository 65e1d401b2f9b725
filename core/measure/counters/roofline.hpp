#pragma once

#include "core/measure/counters/evaluator.hpp"
#include "schemas/results/profile.hpp"

namespace aorta {

// Places kernels under the roofs that the device's ceilings make.
class Roofline {
 public:
  Roofline(const RooflineDefinition& definition, const FormulaEvaluator& evaluator, std::string data_type);

  Roofs roofs() const;
  // The arithmetic of those launches that a point would stand for.
  Evaluation arithmetic(SumsView all) const { return evaluator_.evaluate(definition_.flops, fully_counted(all)); }
  // Nothing if that was not counted.
  std::optional<RooflinePoint> place(SumsView all) const;

 private:
  std::optional<double> ceiling(const std::string& column) const;
  // Arithmetic, bytes and time must be those of the same launches.
  SumsList fully_counted(SumsView all) const;

  const RooflineDefinition& definition_;
  const FormulaEvaluator& evaluator_;
  std::string data_type_;
};

}  // namespace aorta
