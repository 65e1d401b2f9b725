#include "schemas/results/bisection.hpp"

#include "support/fields.hpp"

namespace aorta {

void BisectionStep::fields(Fields& field) {
  field("cell", cell);
  field("outcome", outcome);
  field("rounds", rounds);
  field("settled", is_settled);
}

void BisectionResult::fields(Fields& field) {
  const bool is_one = !text.empty();
  field.when(is_one, "first_bad", first_bad);
  field.when(is_one, "candidates", candidates);
  field.when(is_one, "culprits", culprits);
  field.when(is_one, "bisection_text", text);
  field.when(is_one, "bisection_steps", steps);
}

}  // namespace aorta
