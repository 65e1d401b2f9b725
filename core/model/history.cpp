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

}  // namespace aorta
