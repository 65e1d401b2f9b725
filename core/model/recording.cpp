#include "core/model/recording.hpp"

#include "support/fields.hpp"

namespace aorta {

void PluginCall::fields(Fields& field) {
  field("plugin", plugin);
  field("options", options);
  field("env", env);
}

void CommandOutcome::fields(Fields& field) {
  field("argv", argv);
  field("wall_ns", ending.wall_ns);
  field("user_ns", ending.user_ns);
  field("system_ns", ending.system_ns);
  field("peak_memory_bytes", ending.peak_memory_bytes);
  field("exit_code", ending.exit_code);
  field("stderr_path", stderr_path);
}

void TimeSpan::fields(Fields& field) {
  field.item(from_ns);
  field.item(to_ns);
}

void CollectorInput::fields(Fields& field) {
  PluginCall::fields(field);
  field("folder", folder);
  field("files", files);
  field("outcome", outcome);
  field("rank", rank);
  field("host", host);
  field("spans", spans);
}

void Reading::fields(Fields& field) {
  field("filter", filter);
  field("counters", counters);
  field("operators", operators);
  field("recorded_operators", recorded_operators);
  field("timeline", timeline);
  field.if_any("places", places);
  field.if_any("diagnosis", diagnosis);
  field.if_any("critical_path", critical_path);
  field.if_any("bare_step_ns", bare_step_ns);
  field("window", window);
  field("occupancy", occupancy);
  field("kernels_by_process", kernels_by_process);
  field("list_dispatches", list_dispatches);
}

void Recording::fields(Fields& field) {
  field("inputs", inputs);
  field("reading", reading);
  field("kernel_patterns", kernel_patterns);
}

void Analysis::fields(Fields& field) {
  field.written("schema_version", 1);
  summary.fields(field);
  field("warnings", warnings);
}

}  // namespace aorta
