#include <cmath>

#include "core/cli/payload_build.hpp"
#include "core/cli/shared_flags.hpp"
#include "core/recipe/document.hpp"
#include "core/store/layout.hpp"
#include "core/store/snapshot.hpp"
#include "core/sweep/policies.hpp"
#include "core/trial/launcher/client.hpp"
#include "support/display.hpp"
#include "support/install.hpp"
#include "support/interrupt.hpp"
#include "support/json.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

// Runs a payload whose answers are known under each profiler that is installed. Its file names them all.
class GpuCheck {
 public:
  explicit GpuCheck(const Arguments& arguments)
      : arguments_(arguments), context_(arguments), output_(arguments.value("output").value_or("aorta_gpu_check")) {}

  int run() {
    const auto wanted = wanted_collectors();
    catch_interrupts();
    print_machine();
    for (const auto& build : known_.require("builds").items()) {
      std::optional<std::string> payload = arguments_.value("payload");
      for (const auto& collector : build.require("collectors").as_texts()) {
        if (!wanted.empty() && !contains(wanted, collector)) continue;
        if (!probe(collector, !wanted.empty())) continue;
        if (!payload) payload = compile(build);
        if (payload) sweep(collector, *payload);
      }
    }
    throw_if_interrupted();
    if (findings_ == 0) fail("nothing was checked, because none of these profilers is installed");
    print_line(failures_ == 0 ? "Result: passed" : "Result: FAILED");
    if (failures_ > 0) show_message("Paste the lines above into a bug report. `aorta bundle RUN_DIR` packs a run.");
    return failures_ == 0 ? exit_ok : exit_error;
  }

 private:
  Strings wanted_collectors() const {
    Strings checkable;
    for (const auto& build : known_.require("builds").items()) {
      for (const auto& name : build.require("collectors").as_texts()) checkable.push_back(name);
    }
    Strings wanted;
    for (const auto& request : requests_from_flag(arguments_, "collect"))
      wanted.push_back(Node::from_value(request.name, "--collect").as_choice(checkable));
    return wanted;
  }

  // No host name and no variables: this is meant to be pasted in public.
  static void print_machine() {
    const auto snapshot = take_snapshot();
    const auto& host = snapshot.host;
    print_line(text_of("aorta {} on {}, Linux {} {}{}", aorta_version(), host.os.value_or(""), host.kernel_release,
                       host.machine, snapshot.in_container ? ", in a container" : ""));
    Strings gpus;
    for (const auto& gpu : snapshot.gpus) append_unique(gpus, gpu.describe());
    print_line(text_of("{}{}{}", count_of(snapshot.gpus.size(), "GPU"), gpus.empty() ? "" : ": ", join(gpus, "; ")));
    if (snapshot.rocm.version) print_line("ROCm " + *snapshot.rocm.version);
    if (snapshot.cuda.version) print_line("CUDA " + *snapshot.cuda.version);
  }

  bool finding(bool passed, const std::string& text, std::string_view log = "") {
    ++findings_;
    if (!passed) ++failures_;
    print_line(text_of("  {}  {}", passed ? "PASS" : "FAIL", text));
    if (passed) return true;
    const auto lines = split(log, "\n");
    for (auto at = lines.size() - std::min<std::size_t>(lines.size(), 10); at < lines.size(); ++at)
      print_line("        " + abbreviate(lines[at], 300));
    return false;
  }

  bool probe(const std::string& collector, bool required) {
    Strings warnings;
    const auto chosen =
        context_.catalog.choose(PluginRole::collector, {{collector, {}}}, context_.option_layers(), warnings);
    print_line(collector);
    if (chosen.empty()) return finding(false, join(warnings, " "));
    const auto reply = context_.worker.call(ProbeRequest{chosen.front().call()});
    if (reply.ok()) return finding(true, "found " + reply.answer.value_or(""));
    if (required || reply.is_fault()) return finding(false, reply.message);
    print_line("  SKIP  " + reply.message);
    return false;
  }

  std::optional<std::string> compile(const Node& build) {
    const auto built = build_payload(build, path_join(folder_, known_.require("source").as_text()), output_);
    if (!built) {
      finding(false, text_of("found none of {} to build the payload. Put one on PATH, or give --payload.",
                             join(build.require("compilers").as_texts(), ", ")));
      return std::nullopt;
    }
    const bool works = finding(built->succeeded, "build the payload with " + built->compiler, built->log);
    return works ? std::optional(built->program) : std::nullopt;
  }

  // Through the command that users run, so that all of it is checked.
  void sweep(const std::string& collector, const std::string& payload) {
    auto recipe = known_.require("recipe").to_value();
    auto command = known_.require("recipe").require("command").as_texts();
    command.insert(command.begin(), absolute_path(payload));
    recipe.set("command", command);
    const ScratchFolder scratch;
    const auto recipe_file = path_join(scratch.path(), "recipe.json");
    write_file(recipe_file, to_json(recipe));
    Strings argv{installed_path("bin/aorta"), "sweep", "run", "--fresh", "--recipe", recipe_file};
    argv.insert(argv.end(), {"--collect", collector, "--output", output_, "--ticket", collector});
    for (const auto& flag : plugin_flags()) {
      for (const auto& value : arguments_.values(flag.name)) {
        if (std::string_view(flag.name) != "option" || value.starts_with(collector + "."))
          argv.push_back(text_of("--{}={}", flag.name, value));
      }
    }
    const auto done = run_long_tool(argv, 900);
    if (done && done->exit_code == 0) {
      judge(open_run(path_join(output_, collector)));
    } else {
      finding(false, "run the sweep", done ? done->text : "it did not finish");
    }
  }

  void judge(const Run& run) {
    const auto& cell = run.cells.at(0);
    const auto& trial = cell.trials.at(0);
    const auto logs = TrialPaths(path_join(run.folder, cell.folder), trial.index).logs_folder;
    auto causes = trial.failures;
    causes.insert(causes.end(), trial.errors.begin(), trial.errors.end());
    finding(trial.is_sample(), text_of("run it under the profiler, into {}", run.folder),
            try_read_file(logs + "/stderr.log").value_or("") + "\n" + join(causes, ", "));
    for (const auto& note : cell.notes) print_line("  NOTE  " + note.text);
    if (!trial.is_sample()) return;

    // The runtime may launch kernels of its own, to copy memory.
    const auto& name = known_.require("kernel").as_text();
    const auto kernel = std::ranges::find_if(
        trial.kernels, [&](const KernelSample& sample) { return run.kernels[sample.kernel].starts_with(name); });
    const double calls = kernel != trial.kernels.end() ? kernel->calls : 0;
    const double expected_calls = known_.require("calls").as_number();
    finding(calls == expected_calls, text_of("{} dispatches of {}, expected {}", calls, name, expected_calls));
    if (!(calls > 0)) return;

    const auto own_metric = run.find_metric("own_ms");
    const double own_ns = own_metric ? trial.metric(*own_metric).value_or(0) * 1e6 : 0;
    if (own_ns <= 0) {
      finding(false, "the payload printed no time of its own");
      return;
    }
    const double mean_ns = kernel->total_ns / calls;
    const double tolerance = known_.require("tolerance").as_number();
    finding(std::abs(mean_ns / own_ns - 1) <= tolerance,
            text_of("{} a dispatch, and {} by the payload's own clock: {:+.1f}%, expected within {:.0f}%",
                    duration_text(mean_ns), duration_text(own_ns), (mean_ns / own_ns - 1) * 100, tolerance * 100));
  }

  const Arguments& arguments_;
  PluginContext context_;
  std::string output_;
  std::string folder_ = installed_path("share/aorta/payloads/hip-gemm");
  Node known_ = read_document(path_join(folder_, "check.toml"));
  std::size_t findings_ = 0;
  std::size_t failures_ = 0;
};

}  // namespace

Command check_gpu_command() {
  return {"check-gpu",
          "",
          0,
          0,
          "Run a kernel with known answers under each installed profiler, and print a report for a bug",
          {{{"collect", "A,B", "Check only these collectors", true},
            {"payload", "FILE", "Run this build of hip-gemm, and compile nothing"},
            {"output", "DIR", "Where the runs are kept; default aorta_gpu_check"}},
           plugin_flags()},
          {"aorta check-gpu", "aorta check-gpu --payload ./hip-gemm --output /tmp/check"},
          [](const Arguments& arguments) { return GpuCheck(arguments).run(); }};
}

}  // namespace aorta
