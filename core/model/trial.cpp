#include "core/model/trial.hpp"

#include "support/fields.hpp"

namespace aorta {

void Collection::fields(Fields& field) {
  field("collector", collector);
  field("version", version);
  field("options", options);
  field("folder", folder);
  field("summary", summary);
}

void Sitting::fields(Fields& field) {
  field("id", id);
  field("in_rounds", in_rounds);
  field("lanes", lanes);
  field.if_any("server", server);
  field.if_any("started_ahead", started_ahead);
}

void LaunchedRanks::fields(Fields& field) {
  field("size", size);
  field("profiled", profiled);
  field("missing", missing);
}

}  // namespace aorta
