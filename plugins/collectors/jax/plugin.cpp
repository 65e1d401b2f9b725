#include <aorta/plugin.hpp>

#include "plugins/collectors/jax/records.hpp"
#include "support/parallel.hpp"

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
  std::vector<chrome::Outline> traces;
  for (const auto& path : input.files()) {
    if (is_xplane(path)) planes.push_back(path);
    if (auto trace = xla_trace(path)) traces.push_back(std::move(*trace));
  }
  if (planes.empty() && traces.empty())
    throw sdk::Invalid("none of the files is an .xplane.pb or a trace of jax.profiler");
  // JAX makes its JSON from the protobuf, which therefore comes first.
  const auto are_a_pair = [](const std::string& plane, const chrome::Outline& trace) {
    return parent_folder(plane) == parent_folder(trace.path) &&
           (stem_of(plane) == stem_of(trace.path) || stem_of(trace.path) == "perfetto_trace");
  };
  std::vector<std::optional<KernelSum>> sums(planes.size());
  std::vector<Task> tasks;
  for (std::size_t at = 0; at < planes.size(); ++at) {
    const bool has_json = std::ranges::any_of(traces, [&](const auto& trace) { return are_a_pair(planes[at], trace); });
    tasks.emplace_back([&, at, has_json] { sums[at] = read_xplane(planes[at], has_json, call, sink); });
  }
  run_in_parallel(std::exchange(tasks, {}));
  for (const auto& trace : traces) {
    std::vector<KernelSum> sources;
    for (std::size_t at = 0; at < planes.size(); ++at) {
      if (const auto& sum = sums[at]; sum && are_a_pair(planes[at], trace)) sources.push_back(*sum);
    }
    tasks.emplace_back([&, sources] { read_json(trace, sources, call, sink); });
  }
  run_in_parallel(std::move(tasks));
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
