#include <aorta/plugin.hpp>

#include "plugins/collectors/jax/records.hpp"
#include "plugins/shared/parallel.hpp"

namespace aorta::jax {
namespace {

std::optional<chrome::Outline> xla_trace(const std::string& path) {
  auto trace = chrome::outline_trace(path);
  return trace && trace->writer == chrome::Writer::xla ? trace : std::nullopt;
}

void configure(const sdk::Call& /*call*/, const sdk::Setup& /*setup*/) {
  throw sdk::Invalid(
      "it only reads what jax.profiler wrote: use aorta analyze or aorta compare. To record a JAX program in a sweep, "
      "use --collect cupti, nsys or rocprofv3.");
}

bool recognise(const sdk::Call& /*call*/, const std::string& path, bool is_folder) {
  return !is_folder && (is_xplane(path) || xla_trace(path));
}

void read(const sdk::Call& call, const sdk::Input& input, const sdk::Sink& sink) {
  Strings planes;
  std::vector<Task> plane_tasks;
  for (const auto& path : input.files()) {
    if (is_xplane(path))
      plane_tasks.emplace_back([&, path = planes.emplace_back(path)] { read_xplane(path, call, sink); });
  }
  std::vector<Task> json_tasks;
  for (const auto& path : input.files()) {
    // The JSON is made from the protobuf, and may be cut to a million events.
    const auto is_source = [&](const std::string& plane) {
      return parent_folder(plane) == parent_folder(path) &&
             (stem_of(plane) == stem_of(path) || stem_of(path) == "perfetto_trace");
    };
    const auto trace = std::ranges::any_of(planes, is_source) ? std::nullopt : xla_trace(path);
    if (trace) json_tasks.emplace_back([&, trace = *trace] { read_json(trace, call, sink); });
  }
  if (plane_tasks.empty() && json_tasks.empty())
    throw sdk::Invalid("none of the files is an .xplane.pb or a trace of jax.profiler");
  // Of two files that hold one run, the host keeps the first.
  run_in_parallel(std::move(plane_tasks));
  run_in_parallel(std::move(json_tasks));
}

sdk::Plugin describe() {
  return {.name = "jax",
          .version = AORTA_VERSION,
          .summary = "Reads the .xplane.pb and .trace.json.gz files of JAX and XLA",
          .collector = {.configure = configure, .recognise = recognise, .read = read}};
}

}  // namespace
}  // namespace aorta::jax

AORTA_DEFINE_PLUGIN(aorta::jax::describe)
