#pragma once

#include "core/measure/counters/evaluator.hpp"
#include "support/value.hpp"

namespace aorta {

// Places kernels under the roofs that the device's ceilings make.
class Roofline {
 public:
  Roofline(const RooflineDefinition& definition, const FormulaEvaluator& evaluator, std::string data_type);

  // {data_type, vector_gflops, matrix_gflops, bandwidths: {level: GB/s}}, with null for what was not measured.
  Value roofs() const;
  // {flops, gflops, unit, bound, reached, levels: {level: {bytes, intensity, attainable_gflops, bound}}}, with counts
  // per dispatch, and a "reason" if only the bound cannot be told. Null, with `reason` set, if the arithmetic was not
  // counted.
  Value place(SumsView all, std::string& reason) const;

 private:
  std::optional<double> ceiling(const std::string& column) const;
  // Arithmetic, bytes and time must be those of the same launches.
  SumsList fully_counted(SumsView all) const;

  const RooflineDefinition& definition_;
  const FormulaEvaluator& evaluator_;
  std::string data_type_;
};

}  // namespace aorta
