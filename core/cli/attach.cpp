#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <csignal>

#include "core/cli/analysis_output.hpp"
#include "core/cli/recorded_input.hpp"
#include "core/store/snapshot.hpp"
#include "core/trial/classify/log_scan.hpp"
#include "core/trial/launcher/client.hpp"
#include "support/interrupt.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

ChosenPlugin attaching_collector(const Arguments& arguments, PluginContext& context) {
  Strings able;
  for (const auto* entry : context.catalog.all()) {
    if (entry->info && entry->info->implements(Callback::attach)) able.push_back(entry->name);
  }
  auto wanted = requests_from_flag(arguments, "collect");
  if (wanted.empty() && able.size() == 1) wanted.push_back({able.front(), {}});
  Strings warnings;
  const auto chosen = context.catalog.choose(PluginRole::collector, wanted, context.option_layers(), warnings);
  for (const auto& warning : warnings) show_warning(warning);
  if (chosen.size() != 1 || !chosen.front().info.implements(Callback::attach))
    throw UsageError(text_of("--collect must name one collector that can attach: {}",
                             able.empty() ? "none is installed" : join(able, ", ")));
  context.check_option_flags(chosen);
  return chosen.front();
}

// Calls one of the collector's callbacks, which does nothing if it lacks that.
template <typename Request>
typename Request::Answer ask_collector(Worker& worker, const ChosenPlugin& collector, const Request& request) {
  const auto reply = worker.call(request);
  for (const auto& warning : reply.warnings) show_warning(warning);
  if (!reply.ok()) fail("collector '{}'{} {}", collector.info.name, reply.is_fault() ? "" : ":", reply.message);
  return reply.answer;
}

void check_target(std::int64_t pid) {
  if (pid <= INT32_MAX && ::kill(static_cast<pid_t>(pid), 0) == 0) return;
  if (pid <= INT32_MAX && errno == EPERM) fail("process {} belongs to another user; attach as that user", pid);
  fail("there is no process {}", pid);
}

void record(const ChosenPlugin& collector, Worker& worker, std::int64_t pid, double seconds,
            const std::string& folder) {
  PrepareRequest request{collector.call(), {}, absolute_path(folder), true};
  request.attach = {pid, std::llround(seconds * 1e9)};
  // A refusal should leave no folder behind.
  ask_collector(worker, collector, request);
  make_folders(folder);
  request.folder = real_path(folder);
  request.dry_run = false;
  const auto launch = ask_collector(worker, collector, request);
  if (!launch.argv) fail("collector '{}' gave no command to attach with", collector.info.name);

  show_message(text_of("Recording process {} for {:g} s into {}", pid, seconds, folder));
  const auto in = open_file("/dev/null", O_RDONLY);
  const auto log_path = path_join(folder, "profiler.log");
  const auto log = open_file(log_path, O_RDWR | O_CREAT);
  constexpr double seconds_to_write = 300;
  catch_interrupts();
  const auto ending =
      Launcher().run(*launch.argv, launch.env, {{in.get(), log.get(), log.get()}, seconds + seconds_to_write, 30});
  if (!ending.is_clean()) {
    const auto last_words = last_error_line({.stderr_fd = log.get()}, {});
    const bool may_lack_leave = Regex("(?i)ptrace|permi").found_in(read_file(log_path, 1U << 20U));
    fail("the profiler {}{}{}. See {}{}.", ending.describe(), last_words.empty() ? "" : ": ", last_words, log_path,
         may_lack_leave ? "; attaching needs leave to use ptrace" : "");
  }
  ask_collector(worker, collector,
                FinishRequest{{collector.call(), collector.info.name, request.folder, list_files(request.folder),
                               CommandOutcome{{}, ending}}});
}

int run_attach_command(const Arguments& given) {
  auto arguments = given;
  const AnalysisOutput output(arguments);
  const auto pid = parse_integer(arguments.words.front()).value_or(0);
  if (pid < 1) throw UsageError(text_of("'{}' is not a process id", arguments.words.front()));
  const double seconds = Node::from_value(arguments.value("duration").value_or("5"), "--duration").as_positive_number();
  if (seconds > 86'400) throw UsageError("--duration is in seconds, and at most a day");
  if (arguments.has("operators") || arguments.has("operator") || arguments.value("by") == "operator")
    throw UsageError(
        "operators cannot be traced in a process that is already running; use aorta sweep run --operators");
  reading_of_flags(arguments);
  const auto folder = arguments.value("output").value_or(text_of("aorta_attach/{}-{}", pid, utc_time("%FT%H-%M-%S")));
  if (!list_folder(folder).empty()) fail("{} is not empty. Choose another --output.", folder);
  check_target(pid);

  PluginContext context(arguments);
  const auto collector = attaching_collector(arguments, context);
  const auto patterns = ask_collector(context.worker, collector, ConfigureRequest{collector.call()}).kernel_patterns;
  ask_collector(context.worker, collector, ProbeRequest{collector.call()});
  record(collector, context.worker, pid, seconds, folder);

  arguments.flags["collect"] = {collector.info.name};
  arguments.flags["output"] = {folder};
  return output.show(analyze_input({folder}, arguments, context, patterns), context);
}

}  // namespace

Command attach_command() {
  return {"attach",
          "PID",
          1,
          1,
          "Profile a running process for a fixed time, and leave it running",
          {{{"duration", "SECONDS", "How long to record; default 5"},
            {"collect", "NAME", "The collector to attach with, if several can"},
            {"output", "DIR", "A new folder for the recording and reports; default aorta_attach/PID-TIME"},
            {"report", "A,B", "Also write these reports", true}},
           analysis_output_flags(),
           filter_flags(),
           counter_flags(),
           plugin_flags()},
          {"aorta attach 4711 --duration 10", "aorta attach 4711 --kernel gemm --by metric --output during-step-900"},
          run_attach_command};
}

}  // namespace aorta
