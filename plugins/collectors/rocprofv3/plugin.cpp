#include "plugins/collectors/rocprofv3/launch.hpp"
#include "plugins/collectors/rocprofv3/lost_counters.hpp"
#include "plugins/collectors/rocprofv3/passes.hpp"
#include "plugins/collectors/rocprofv3/whole_files.hpp"

namespace aorta::rocprofv3 {
namespace {

// Log lines from the profiler's own source files, with glog's date or Abseil's, which has no year. A healthy run prints
// some of them as errors. On a crash its logger adds a stack trace, after the command's own last words.
constexpr const char* chatter =
    R"(^[IWE](?:\d{4}){1,2} [\d:.]+ +\d+ (?:(?:tool|simple_timer|(?:csv_)?output_\w+|generate\w+|tmp_file\w*|config|)"
    R"(metadata|agent|registration)\.[ch]pp:\d+\] |\w+\.[ch]pp:\d+\] \[rocprof)|^WARNING: All log messages before absl::|)"
    R"(^\*\*\* (?:Aborted at \d+ |SIG[A-Z]+ \(@0x|Check failure stack trace)|^(?:PC:|   ) @ +0x[0-9a-f]+ |)"
    R"(^Warning: Resource leak detected by SharedSignalPool)";

bool recognise(const sdk::Call& /*call*/, const std::string& path, bool is_folder) {
  return rocm::is_written_by(rocm::Generation::v3, path, is_folder);
}

std::vector<Task> whole_file_tasks(const rocm::Recording& recording, const std::shared_ptr<rocm::ProcessSink>& sink) {
  return recording.content == rocm::Content::database ? database_tasks(recording, sink) : json_tasks(recording, sink);
}

void read(const sdk::Call& call, const sdk::Input& input, const sdk::Sink& sink) {
  warn_of_lost_counters(call, input);
  if (input.outcome() != nullptr && !sink.wants_shapes() && !records_kernels(call))
    call.warn("the option trace lacks 'kernel', so there are no GPU times");
  rocm::read_recordings(rocm::Generation::v3, whole_file_tasks, call, input.files(), input.outcome() != nullptr, sink);
}

sdk::Plugin describe() {
  return {
      .name = "rocprofv3",
      .version = AORTA_VERSION,
      .summary = "AMD GPU kernels through rocprofv3 (ROCm 6.2 and later)",
      .aliases = {"rocprof"},
      .options =
          {{"trace", AORTA_OPTION_LIST, "What to trace", "kernel",
            "kernel,hip,hip_runtime,hsa,memory_copy,rccl,marker,scratch"},
           {"output_format", AORTA_OPTION_LIST, "The files to write; csv, json and rocpd give metrics", "csv",
            "csv,json,rocpd,pftrace,otf2"},
           {"stats", AORTA_OPTION_BOOLEAN, "Have the profiler write its own tables of totals too", "true"},
           {"pmc", AORTA_OPTION_LIST, "Raw hardware counters to collect"},
           {"metrics", AORTA_OPTION_LIST, "Derived metrics to collect; `aorta metrics` lists them"},
           {"sets", AORTA_OPTION_LIST, "Named sets of metrics, such as speed_of_light or roofline"},
           {"blocks", AORTA_OPTION_LIST,
            "Sections of rocprof-compute's report (3, 17.2), or all metrics of hardware blocks (TCC)"},
           {"architecture", AORTA_OPTION_TEXT, "The GPU to choose counters for; default this host's"},
           {"timing_pass", AORTA_OPTION_BOOLEAN,
            "Run once without counters first, for true times; default on, except with only pmc or with multiplex"},
           {"multiplex", AORTA_OPTION_BOOLEAN, "Run once, with dispatches taking the counter groups in turn", "false"},
           {"multiplex_interval", AORTA_OPTION_INTEGER, "Dispatches in a row that get one group; default 1"},
           {"pc_sampling", AORTA_OPTION_TEXT, "Sample the program counter, in a pass of its own", nullptr,
            "host_trap,stochastic"},
           {"pc_sampling_interval", AORTA_OPTION_INTEGER,
            "Microseconds for host_trap (default 512), cycles for stochastic (default 1048576)"},
           {"kernel_include_regex", AORTA_OPTION_TEXT, "Count only kernels whose name holds a match"},
           {"summary_units", AORTA_OPTION_TEXT, "The unit of the profiler's text summary", nullptr,
            "sec,msec,usec,nsec"}},
      .collector = {.metric_prefix = "rocprof",
                    .folder = "rocprof",
                    .chatter_pattern = chatter,
                    .wrap_order = 100,
                    .configure = configure,
                    .probe = probe,
                    .prepare = prepare,
                    .finish = finish,
                    .recognise = recognise,
                    .read = read,
                    .attach = attach}};
}

}  // namespace
}  // namespace aorta::rocprofv3

AORTA_DEFINE_PLUGIN(aorta::rocprofv3::describe)
