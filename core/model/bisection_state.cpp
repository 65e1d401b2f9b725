#include "core/model/bisection_state.hpp"

#include "support/fields.hpp"

namespace aorta {

void Symptom::fields(Fields& field) {
  field("kind", kind);
  field("name", name);
  field("cure", is_cure);
  field("limit", limit);
}

void BisectionState::fields(Fields& field) {
  field("symptom", symptom);
  field.if_any("outcome", outcome);
  field("step_from", step_from);
  field("baseline", baseline);
  result.fields(field);
}

}  // namespace aorta
