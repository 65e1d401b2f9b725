#include "core/model/history.hpp"

#include "support/fields.hpp"

namespace aorta {

void DatedRun::fields(Fields& field) {
  field("name", name);
  field("path", path);
  field("id", id);
  field("time", time);
  field("commit", commit);
  field("labels", labels);
  field("hardware", hardware);
}

void Trend::fields(Fields& field) {
  field("cell", cell);
  field("name", name);
  field("kernel", is_kernel);
  field("unit", unit);
  field("noise", noise);
  field("values", values);
  field("levels", levels);
}

void LastingChange::fields(Fields& field) {
  field("run", run);
  field("cell", cell);
  field("name", name);
  field("ratio", ratio);
  field("kind", kind);
  field("verdict", verdict);
  field("text", text);
  field("drift_from", drift_from);
  field("causes", causes);
  field("environment_differences", differences);
  field("bisect", bisect);
}

void Standing::fields(Fields& field) {
  field("cell", cell);
  field("verdict", verdict);
  field("ratio", ratio);
  field("text", text);
}

void History::fields(Fields& field) {
  field.written("schema_version", 1);
  field("changes", changes);
  field("newest", newest);
  field("warnings", warnings);
  field("runs", runs);
  field("trends", trends);
}

}  // namespace aorta
