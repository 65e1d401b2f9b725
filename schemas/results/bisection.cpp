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
  field("first_bad", first_bad);
  field("candidates", candidates);
  field("culprits", culprits);
  field.if_any("bisection_text", text);
  field("bisection_steps", steps);
}

}  // namespace aorta
