#include "plugins/collectors/rocprof-compute/workload.hpp"

#include "plugins/shared/rocm/counter_columns.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/input_file.hpp"

namespace aorta::compute {
namespace {

bool is_level_pass(std::string_view stem) { return stem.starts_with("sq_") || stem.starts_with("sqc_"); }
bool is_pass_name(std::string_view stem) { return stem.starts_with("pmc_perf_") || is_level_pass(stem); }

// "SQ_LEVEL_WAVES", from a name such as results_SQ_LEVEL_WAVES.csv.gz.
std::string pass_of_file(const std::string& name) {
  const auto stem = name.substr(0, name.find('.'));
  return lower(stem).starts_with("results_") ? stem.substr(stem.find('_') + 1) : stem;
}

// perfmon/ has a list of counters for each pass.
void warn_of_lost_passes(const Workload& workload, const Strings& empty_tables, const sdk::Call& call) {
  auto expected = list_folder(path_join(workload.folder, "perfmon"));
  expected.insert(expected.end(), empty_tables.begin(), empty_tables.end());
  Strings lost;
  for (const auto& name : expected) {
    const auto pass = lower(pass_of_file(name));
    const auto is_it = [&](const rocm::Recording& table) { return lower(pass_of_file(base_name(table.path))) == pass; };
    if (is_pass_name(pass) && std::ranges::none_of(workload.passes, is_it)) append_unique(lost, pass_of_file(name));
  }
  if (!lost.empty()) call.warn(describe_lost_passes(workload.folder, lost));
}

// Every accumulator has the same column. A level pass is named after what its own integrates; any other is left out.
void name_accumulators(csv::Layout& layout, const std::string& stem) {
  for (std::size_t at = 0; at < layout.columns.size(); ++at) {
    if (!layout.columns[at].starts_with("sqaccumprevhires")) continue;
    layout.columns[at] = is_level_pass(lower(stem)) ? "accumulator" : "";
    layout.headings[at] = is_level_pass(lower(stem)) ? stem + std::string(rocm::accumulator_suffix) : "";
  }
}

}  // namespace

std::string describe_lost_passes(const std::string& folder, const Strings& names) {
  return text_of("{}: the counters of {} are missing, because the file is absent or has no rows", folder,
                 abbreviate(join(names, ", "), 300));
}

Workload find_workload(const std::string& folder, const sdk::Call& call) {
  Workload workload{folder, read_system(folder, call)};
  std::vector<rocm::Recording> exported;
  Strings empty_tables;
  for (const auto& name : list_folder(folder)) {
    auto stem = without_compression_suffix(lower(name));
    if (!stem.ends_with(".csv")) continue;
    stem.resize(stem.size() - 4);
    const auto path = path_join(folder, name);
    if (stem.starts_with("ml_api_trace_") || stem.starts_with("torch_trace_")) workload.operator_traces.push_back(path);
    if (stem != "pmc_perf" && stem != "timestamps" && !is_pass_name(stem) && !stem.starts_with("results_")) continue;

    auto table = rocm::identify(path);
    if (table) name_accumulators(table->layout, pass_of_file(name));
    // The join has added up the rows of the dies, and left their column behind.
    if (table && stem == "pmc_perf") std::ranges::replace(table->layout.columns, "xccindex", "");
    if (!table && count_lines(std::string(trim(head_of_file(path, 1U << 20U)))) == 0) {
      empty_tables.push_back(name);
    } else if (!table || table->subject != "kernel") {
      const auto cause =
          table && !table->remark.empty() ? table->remark : "it has no header with Kernel_Name and GPU_ID";
      if (stem == "pmc_perf") fail("{} cannot be read: {}", path, cause);
      call.warn(text_of("{} is left out: {}", path, cause));
    } else if (stem == "pmc_perf") {
      workload.joined = std::move(table);
    } else if (stem == "timestamps") {
      if (table->has_times) workload.timestamps = std::move(table);
    } else {
      (is_pass_name(stem) ? workload.passes : exported).push_back(std::move(*table));
    }
  }
  // These are the same passes again, as the profiler wrote them.
  const bool has_numbered_pass = std::ranges::any_of(workload.passes, [](const rocm::Recording& pass) {
    return lower(base_name(pass.path)).starts_with("pmc_perf_");
  });
  if (!workload.joined && !has_numbered_pass && !exported.empty()) workload.passes = std::move(exported);
  if (!workload.joined && !workload.passes.empty()) warn_of_lost_passes(workload, empty_tables, call);
  if (workload.joined || !workload.passes.empty() || !workload.operator_traces.empty()) return workload;
  if (!empty_tables.empty()) {
    fail(
        "{} holds no dispatches: its tables have only a header. The kernel or dispatch filter given to rocprof-compute "
        "matched nothing, or the command launched no kernel.",
        folder);
  }
  fail("{} has sysinfo.csv but no counters: neither pmc_perf.csv nor the files of the passes", folder);
}

}  // namespace aorta::compute
