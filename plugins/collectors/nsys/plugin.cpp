
#include <aorta/plugin.hpp>

#include <unistd.h>
#include <ctime>

#include "plugins/collectors/nsys/stats.hpp"
#include "plugins/collectors/nsys/tool.hpp"
#include "plugins/exec/protocol.hpp"
#include "plugins/shared/installed.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace aorta::nsys {
namespace {

std::string database_beside(const std::string& report) { return report.substr(0, report.rfind('.')) + ".sqlite"; }

void configure(const sdk::Call& /*call*/, const sdk::Setup& setup) { setup.claim(AORTA_RESOURCE_NVIDIA_GPU); }

std::string probe(const sdk::Call& call, const std::vector<std::string>& /*argv*/) {
  if (auto program = find_nsys(call)) return *program;
  throw sdk::Unavailable(
      text_of("{} was not found. Install Nsight Systems and put nsys on PATH, or give --option nsys.program=FILE.",
              call.option("program").value_or("nsys")));
}

void prepare(const sdk::Call& call, const sdk::Launch& launch) {
  const auto program = launch.dry_run() ? find_nsys(call).value_or("nsys") : probe(call, {});
  // The names of sessions are shared by all ranks and sweeps on a host.
  const auto session = text_of("aorta-{}-{}", ::getpid(), clock_ns(CLOCK_MONOTONIC));
  Strings argv{exec_helper(call), before_signal_flag, program, "stop", "--session=" + session, "--"};
  const Strings profile{
      program,
      "profile",
      "--session-new=" + session,
      "--trace=" + call.text("trace") + (launch.operators() && !contains(call.list("trace"), "nvtx") ? ",nvtx" : ""),
      "--sample=none",
      "--cpuctxsw=none",
      "--cuda-graph-trace=node",
      "--trace-fork-before-exec=" + call.text("forks"),
      "--force-overwrite=true",
      "--output=" + replace_all(launch.folder(), "%", "%%") + "/report"};
  std::ranges::copy(profile, std::back_inserter(argv));
  std::ranges::copy(launch.argv(), std::back_inserter(argv));
  launch.set_argv(argv);
}

void explain_missing_report(const sdk::Call& call, int status) {
  const auto pointer =
      text_of("nsys ended with status {} and wrote no report. Its reason is in stderr.log or stdout.log.", status);
  if (status == 1) throw sdk::Invalid(pointer);
  call.warn_of_loss(status >= 0 ? pointer
                                : "nsys was ended before it had written its report. It gets half of kill_grace_sec for "
                                  "that, which counts as at least 120 around a server; raise kill_grace_sec.");
}

void finish(const sdk::Call& call, const sdk::Input& input) {
  if (input.files().empty()) explain_missing_report(call, input.outcome()->exit_code);
  for (const auto& path : input.files()) {
    try {
      if (is_report(path) || path.ends_with(".qdstrm"))
        export_report(call, is_report(path) ? path : import_stream(call, path), database_beside(path));
    } catch (const sdk::Invalid& error) {
      call.warn_of_loss(error.what());
    }
  }
}

bool recognise(const sdk::Call& /*call*/, const std::string& path, bool is_folder) {
  return !is_folder && (is_report(path) || is_export(path) || has_stats(path));
}

void read(const sdk::Call& call, const sdk::Input& input, const sdk::Sink& sink) {
  const auto files = input.files();
  std::set<KernelSum> exported;
  std::vector<StatsTable> tables;
  Strings problems;
  for (const auto& path : files) {
    try {
      if (is_export(path)) {
        exported.insert(read_export(path, path, call, sink));
      } else if (has_stats(path)) {
        std::ranges::move(find_tables(path), std::back_inserter(tables));
      } else if (is_report(path) && !contains(files, database_beside(path)) && input.outcome() == nullptr) {
        const ScratchFolder scratch;
        export_report(call, path, path_join(scratch.path(), "export.sqlite"));
        exported.insert(read_export(path_join(scratch.path(), "export.sqlite"), path, call, sink));
      }
    } catch (const sdk::Invalid& error) {
      problems.emplace_back(error.what());
    } catch (const Error& error) {
      problems.push_back(text_of("{} is damaged, or is no export of nsys: {}", path, error.what()));
    }
  }
  if (exported.empty() && tables.empty() && (!problems.empty() || input.outcome() == nullptr))
    throw sdk::Invalid(problems.empty() ? "none of the files is a report, an export or a table of nsys"
                                        : abbreviate(join(problems, "\n"), 1500));
  for (const auto& problem : problems) call.warn_of_loss(problem);
  for (const auto& table : tables) {
    // An export has the calls themselves.
    if (table.content != StatsTable::Content::api_totals || exported.empty()) read_table(table, exported, call, sink);
  }
}

sdk::Plugin describe() {
  return {.name = "nsys",
          .version = AORTA_VERSION,
          .summary = "NVIDIA GPU kernels, copies, API calls and NVTX ranges through Nsight Systems",
          .options = {{"trace", AORTA_OPTION_LIST, "What nsys traces; aorta reads cuda and nvtx", "cuda,nvtx"},
                      {"forks", AORTA_OPTION_BOOLEAN,
                       "Trace workers that are forked without exec too; NVIDIA warns that they may then hang", "false"},
                      {"program", AORTA_OPTION_TEXT, "The path of nsys, if it is not on PATH or under /opt/nvidia"}},
          .collector = {.folder = "nsys",
                        .wrap_order = 100,
                        .configure = configure,
                        .probe = probe,
                        .prepare = prepare,
                        .finish = finish,
                        .recognise = recognise,
                        .read = read}};
}

}  // namespace
}  // namespace aorta::nsys

AORTA_DEFINE_PLUGIN(aorta::nsys::describe)
