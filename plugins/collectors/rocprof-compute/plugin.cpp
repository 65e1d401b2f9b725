#include "plugins/collectors/rocprof-compute/launches.hpp"
#include "plugins/shared/rocm/read.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/input_file.hpp"

namespace aorta::compute {
namespace {

bool recognise(const sdk::Call& /*call*/, const std::string& path, bool is_folder) {
  if (!is_folder) return false;
  const auto sysinfo = sysinfo_path(path);
  // Beside the counters even a damaged one is ours, so that its fault is reported.
  return path_exists(sysinfo) &&
         (is_sysinfo(sysinfo) || path_exists(plain_or_compressed(path_join(path, "pmc_perf.csv"))));
}

void configure(const sdk::Call& /*call*/, const sdk::Setup& /*setup*/) {
  throw sdk::Invalid(
      "it only reads workload folders, as in `aorta analyze workloads/NAME`. To collect the same counters, use "
      "--collect rocprofv3 --option rocprofv3.sets=speed_of_light");
}

// Markers join only the dispatches that were exported beside them, which are rocprofv3's tables under other names.
void read_operator_traces(const Workload& workload, const sdk::Call& call, const sdk::Sink& sink) {
  sdk::Process(sink, {}).device(AORTA_NO_DEVICE, workload.system.gpu, workload.system.attributes);
  rocm::read_recordings(rocm::Generation::v3, nullptr, call, workload.operator_traces, false, sink);
}

// One rank that launched nothing does not cost the others.
std::vector<Workload> find_workloads(const sdk::Call& call, const Strings& files) {
  std::vector<Workload> workloads;
  Strings faults;
  for (const auto& path : files) {
    const auto name = base_name(path);
    if (!name.starts_with("sysinfo.csv") || name != base_name(sysinfo_path(parent_folder(path)))) continue;
    try {
      workloads.push_back(find_workload(parent_folder(path), call));
    } catch (const Error& error) {
      faults.emplace_back(error.what());
    }
  }
  if (workloads.empty() && !faults.empty()) fail("{}", faults.front());
  if (workloads.empty()) fail("there is no sysinfo.csv. Name the whole workload folder, and not files in it.");
  for (const auto& fault : faults) call.warn("a folder is left out: " + fault);
  return workloads;
}

void read_workloads(const sdk::Call& call, const sdk::Input& input, const sdk::Sink& sink) {
  const auto workloads = find_workloads(call, input.files());
  const auto is_rank = [](const Workload& each) { return parse_integer(base_name(each.folder)).has_value(); };
  if (workloads.size() > 1 && !std::ranges::all_of(workloads, is_rank)) {
    call.warn(text_of("{} workload folders are added together. For one alone, name it, as in {}", workloads.size(),
                      workloads.front().folder));
  }
  const bool timed_apart =
      std::ranges::all_of(workloads, [](const Workload& each) { return each.timestamps.has_value(); });
  for (const auto& workload : workloads) {
    const bool has_tables = workload.joined || !workload.passes.empty();
    if (!workload.operator_traces.empty() && (sink.wants_detail() || !has_tables)) {
      read_operator_traces(workload, call, sink);
    } else {
      push_launches(workload, timed_apart, call, sink);
    }
  }
}

void read(const sdk::Call& call, const sdk::Input& input, const sdk::Sink& sink) {
  try {
    read_workloads(call, input, sink);
  } catch (const Error& error) {
    throw sdk::Invalid(error.what());
  }
}

sdk::Plugin describe() {
  return {.name = "rocprof-compute",
          .version = AORTA_VERSION,
          .summary = "Reads the workload folders of rocprof-compute (Omniperf); it runs nothing",
          .aliases = {"omniperf"},
          .collector = {.metric_prefix = "rocprof", .configure = configure, .recognise = recognise, .read = read}};
}

}  // namespace
}  // namespace aorta::compute

AORTA_DEFINE_PLUGIN(aorta::compute::describe)
