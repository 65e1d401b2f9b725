#include "schemas/results/terms.hpp"

#include "support/fields.hpp"

namespace aorta {

void MetricInfo::fields(Fields& field) {
  field("name", name);
  field("unit", unit);
  field("better", better);
  field("role", role);
}

void CautionEntry::fields(Fields& field) {
  field("kind", kind);
  field("cell", cell);
  field("text", text);
  field.when(!facts.is_null(), "facts", facts);
}

void Evidence::fields(Fields& field) {
  field("id", id);
  field("text", text);
  field("source", source);
  field("line", line);
}

void Placement::fields(Fields& field) {
  field("host", host);
  field("device", device);
  field("job", job);
}

void StopAfter::fields(Fields& field) {
  field("events", events);
  field("max_trials", max_trials);
  field("event_verdict", event_verdict);
}

void RecipeSource::fields(Fields& field) {
  field("path", path);
  field("sha256", sha256);
  field("resolved_sha256", resolved_sha256);
}

}  // namespace aorta
