#include "plugins/collectors/rocprofv3/flags.hpp"

#include <regex>

#include "plugins/collectors/rocprofv3/extra_counters.hpp"
#include "plugins/shared/rocm/passes.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/json.hpp"

namespace aorta::rocprofv3 {
namespace {

// The profiler's regex engines throw inside the workload, or silently match nothing, beyond this subset.
bool is_portable_pattern(std::string_view pattern) {
  if (has_text(pattern, "(?") || has_text(pattern, "[[:") || has_text(pattern, "{,")) return false;
  for (auto at = pattern.find('\\'); at < pattern.size() - 1; at = pattern.find('\\', at + 2)) {
    if (is_word_character(pattern[at + 1]) && !contains(std::string_view("dws"), pattern[at + 1])) return false;
  }
  try {
    // ROCm 7.0's own engine, which refuses a lone brace, for one.
    [[maybe_unused]] const std::regex compiled(pattern.begin(), pattern.end());
    return true;
  } catch (const std::regex_error&) {
    return false;
  }
}

constexpr const char* decode_samples_flag = "--complete-isa-decode";

// The databases of ROCm 7.0 have no table for samples. Profilers that offer the flag above do write one.
bool writes_samples_to_rocpd(const Features& features, const Strings& formats) {
  return contains(formats, "rocpd") && features.is_known() && features.offers(decode_samples_flag);
}

// A later pass is only for aorta to read, so it writes one of the formats that were chosen.
Strings formats_of_pass(const sdk::Call& call, const Features& features, const PassPlan& pass, bool is_first) {
  Strings formats;
  for (const auto& format : call.list("output_format"))
    append_unique(formats, format == "csv" && !features.writes_csv() ? "rocpd" : format);
  const auto* const plainest = features.writes_csv() ? "csv" : "rocpd";
  if (!is_first) formats = {contains(formats, "rocpd") && !contains(formats, "csv") ? "rocpd" : plainest};
  const bool keeps_samples =
      contains(formats, "csv") || contains(formats, "json") || writes_samples_to_rocpd(features, formats);
  if (pass.samples && !keeps_samples) formats.emplace_back(features.writes_csv() ? "csv" : "json");
  return formats;
}

void append(Strings& argv, const Strings& words) { argv.insert(argv.end(), words.begin(), words.end()); }

void add_trace_flags(Strings& argv, const sdk::Call& call, const Features& features, const PassPlan& pass,
                     bool operators) {
  auto traces = call.list("trace");
  // A timing pass is there for the kernels' times.
  if (pass.samples || pass.is_for_timing || operators) append_unique(traces, "kernel");
  if (operators) append_unique(traces, "marker");
  if (operators && !contains(traces, "hip")) append_unique(traces, "hip_runtime");
  for (const auto& trace : traces) {
    const auto flag = text_of("--{}-trace", trace == "scratch" ? "scratch-memory" : replace_all(trace, "_", "-"));
    argv.push_back(trace == "rccl" ? features.required(flag) : flag);
  }
  if (call.flag("stats")) argv.emplace_back("--stats");
  if (features.offers("--summary-output-file")) {
    append(argv, {"-S", "--summary-output-file", "rocprof_summary"});
    if (const auto units = call.option("summary_units")) append(argv, {"-u", *units});
  }
}

void add_counter_flags(Invocation& run, const sdk::Call& call, const Features& features, const PassPlan& pass,
                       const PassContext& context) {
  const auto& folder = context.folder;
  const auto add_file = [&](const std::string& flag, const std::string& name, const std::string& text) {
    append(run.argv, {flag, name.starts_with('/') ? name : text_of("{}/{}", folder, name)});
    run.files[run.argv.back()] = text + "\n";
  };
  Strings all;
  const auto architecture = known_architecture(call).value_or(assumed_architecture);
  for (const auto& list : pass.counters) {
    run.files[path_join(folder, rocm::requested_counters_name)] += join(list, " ") + "\n";
    for (const auto& counter : list) {
      if (!features.offers("--extra-counters") && base_counter(counter) != counter)
        features.refuse(text_of("{}, which needs --extra-counters (ROCm 6.4)", counter));
      all.push_back(counter);
    }
  }
  const auto* catalog = catalog_of(call, features.program());
  std::erase_if(all, [&](const std::string& counter) { return catalog != nullptr && catalog->has(counter); });
  if (const auto text = extra_counters_yaml(all, architecture, features.is_rocm_7())) {
    const auto place = context.place_of_definitions;
    add_file("--extra-counters", place != nullptr ? place(*text) : "extra_counters.yaml", *text);
  }
  if (pass.counters.size() > 1) {
    if (!features.is_rocm_7()) features.refuse("multiplexing");
    const Value job = Value::Object{{"pmc_groups", pass.counters},
                                    {"pmc_group_interval", std::max(1LL, call.integer("multiplex_interval"))}};
    add_file("-i", "counters.json", to_json(Value::Object{{"jobs", Value::Array{job}}}));
  } else if (features.offers("--pmc")) {
    run.argv.emplace_back("--pmc");
    append(run.argv, pass.counters.front());
  } else {
    add_file("-i", "counters.txt", "pmc: " + join(pass.counters.front(), " "));
  }
}

void add_sampling_flags(Strings& argv, const sdk::Call& call, const Features& features) {
  const auto method = call.text("pc_sampling");
  const bool by_time = method == "host_trap";
  append(argv, {features.required("--pc-sampling-beta-enabled"), "--pc-sampling-method", method, "--pc-sampling-unit",
                by_time ? "time" : "cycles", "--pc-sampling-interval",
                call.option("pc_sampling_interval").value_or(by_time ? "512" : "1048576")});
  if (!by_time && !features.is_rocm_7()) features.refuse("stochastic sampling");
}

}  // namespace

Invocation invocation_of(const sdk::Call& call, const Features& features, const PassPlan& pass,
                         const PassContext& context) {
  // With one fixed name, the processes of a job would overwrite each other. %hostname% came with the summary flags.
  Invocation run{{features.program(), "-d", context.folder, "-o",
                  features.offers("--summary-output-file") ? "%hostname%/%pid%" : "%pid%", "--output-format"}};
  const auto formats = formats_of_pass(call, features, pass, context.is_first);
  for (const auto& format : formats)
    run.argv.push_back(format == "rocpd" || format == "otf2" ? features.required(format) : format);
  if (context.is_first) add_trace_flags(run.argv, call, features, pass, context.operators);
  if (!context.is_first && pass.samples) run.argv.emplace_back("--kernel-trace");
  // This narrows counter collection only. aorta filters the trace itself, so leaving it out loses nothing.
  const auto pattern =
      call.option("kernel_include_regex").value_or(pass.counters.empty() ? "" : context.kernel_pattern);
  if (!pattern.empty() && features.offers("--kernel-include-regex") && is_portable_pattern(pattern)) {
    append(run.argv, pattern.starts_with('-') ? Strings{"--kernel-include-regex=" + pattern}
                                              : Strings{"--kernel-include-regex", pattern});
  }
  if (!pass.counters.empty()) add_counter_flags(run, call, features, pass, context);
  if (pass.samples) add_sampling_flags(run.argv, call, features);
  // Without it a database has the samples' addresses, and not their instructions.
  if (pass.samples && writes_samples_to_rocpd(features, formats)) run.argv.emplace_back(decode_samples_flag);
  return run;
}

}  // namespace aorta::rocprofv3
