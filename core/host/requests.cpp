#include "core/host/requests.hpp"

namespace aorta {

void CollectorNeeds::fields(Fields& field) {
  field("resources", resources);
  field("passes", passes);
  field("kernel_patterns", kernel_patterns);
}

void ProbeRequest::fields(Fields& field) {
  PluginCall::fields(field);
  field("argv", argv);
}

void AttachTarget::fields(Fields& field) {
  field("pid", pid);
  field("duration_ns", duration_ns);
}

void LaunchChanges::fields(Fields& field) {
  field("argv", argv);
  field("env", env);
}

void PrepareRequest::fields(Fields& field) {
  PluginCall::fields(field);
  field("argv", argv);
  field("folder", folder);
  field("dry_run", dry_run);
  field("kernel_pattern", kernel_pattern);
  field("pass", pass);
  field("operators", operators);
  field("attach", attach);
}

void RecogniseRequest::fields(Fields& field) {
  PluginCall::fields(field);
  field("paths", paths);
  field("are_folders", are_folders);
}

void Readout::fields(Fields& field) {
  field("summary", summary);
  field("ranks_lacking_a_pass", ranks_lacking_a_pass);
}

void Samplings::fields(Fields& field) {
  field("scalars", scalars);
  field("series", series);
  field("remarks", remarks);
}

void SampleRequest::fields(Fields& field) {
  PluginCall::fields(field);
  field("roots", roots);
}

void ReportRequest::fields(Fields& field) {
  PluginCall::fields(field);
  field("folder", folder);
  field("recordings", recordings);
  field("outline_offset", outline_offset);
}

}  // namespace aorta
