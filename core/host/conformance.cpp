#include "core/host/conformance.hpp"

#include <fcntl.h>

#include "core/host/info.hpp"
#include "core/host/worker.hpp"
#include "core/report/document.hpp"
#include "core/store/layout.hpp"
#include "core/trial/launcher/client.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

// Two cells with awkward names, a failure, and figures missing: what a reporter must not trip over.
Run awkward_run() {
  Run run;
  run.manifest = Value::Object{{"run_timestamp", "2000-01-01T00-00-00"}};
  const auto metric = run.metric_id({wall_time_metric, "ms", "lower", MetricRole::wall_time});
  const auto kernel = run.kernel_id("=k<script>|\"'" + std::string(5000, 'x'));
  for (const char* name : {"first", "second"}) {
    auto& cell = run.cells.emplace_back(StoredCell{.cell = {.name = name}});
    for (int index = 0; index < 3; ++index) {
      auto& trial = cell.trials.emplace_back();
      trial.index = index;
      trial.metrics = {{metric, 1.0 + index}};
      trial.kernels = {{kernel, 1, 1000.0 + index}};
    }
  }
  run.cells.back().trials.back().verdict = "fail";
  run.cells.push_back({.cell = {.name = "never-ran"}, .error = "setup failed"});
  assign_baselines(run);
  return run;
}

class Checker {
 public:
  Checker(const CheckSubject& subject, const std::function<void(const CheckResult&)>& report)
      : subject_(subject), report_(report), worker_(subject.timeout_seconds) {}

  void run() {
    const auto loaded = call("load");
    report_({"loads, with the entry symbol and a sound descriptor", loaded.ok() ? "PASS" : "FAIL", loaded.message});
    if (!loaded.ok()) return;
    const PluginInfo info(loaded.body);
    const auto expected = text_of("aorta-{}.so", info.name);
    const bool is_named = base_name(subject_.plugin) == expected;
    report_({"file is named after the plugin", is_named ? "PASS" : "WARN", is_named ? "" : "expected " + expected});
    const bool is_documented =
        !info.summary.empty() && !info.version.empty() &&
        std::ranges::none_of(info.options, [](const OptionSpec& option) { return option.help.empty(); });
    report_({"has a version, a summary and help for each option", is_documented ? "PASS" : "WARN"});
    judge("declines an unknown extension", call("extension"));
    if (info.plays(PluginRole::collector)) check_collector(info);
    if (info.plays(PluginRole::reporter)) check_reporter();
  }

 private:
  Value request(const char* op, Value::Object members) const {
    Value whole = Value::Object{{"op", op}, {"plugin", subject_.plugin}};
    whole.merge(std::move(members));
    return whole;
  }

  Reply call(const char* op, Value::Object members = {}) { return worker_.call(request(op, std::move(members))); }

  Reply read(Value::Object input) {
    std::uint64_t bytes = 0;
    auto one = request("read", std::move(input));
    for (const auto& file : one["files"].items()) bytes += file_size(file.text());
    return worker_.call(Value::Object{{"op", "read"}, {"inputs", Value::Array{one}}}, bytes);
  }

  // A refusal with a message is within the rules, and counts as `if_refused`.
  bool judge(const char* name, const Reply& reply, const char* if_refused = "SKIP", const std::string& flaw = "") {
    const auto violations = join(reply.body["violations"].texts(), "; ");
    if (reply.is_fault() || !violations.empty() || (reply.ok() && !flaw.empty())) {
      report_({name, "FAIL", reply.is_fault() ? reply.message : (violations.empty() ? flaw : violations)});
      return false;
    }
    report_({name, reply.ok() ? "PASS" : if_refused, reply.ok() ? reply.body["text"].text() : reply.message});
    return reply.ok();
  }

  std::string new_folder(const char* name) const {
    auto folder = path_join(scratch_.path(), name);
    make_folders(folder);
    return folder;
  }

  void check_collector(const PluginInfo& info) {
    judge("configures with its defaults", call("configure"), "WARN");
    const bool usable = judge("probes this machine", call("probe"));
    const auto absent = path_join(scratch_.path(), "absent");
    const auto planned =
        call("prepare", {{"argv", Strings{"true"}}, {"folder", info.folder.empty() ? "" : absent}, {"dry_run", true}});
    judge("prepares a dry run, writing nothing", planned,
          planned.outcome == Reply::Outcome::unavailable ? "FAIL" : "SKIP",
          path_exists(absent) ? "it created its folder" : "");
    check_trial(info, usable);
    check_foreign_files(info);
    for (const auto& sample : subject_.samples) check_sample(sample);
  }

  void check_trial(const PluginInfo& info, bool usable) {
    const auto folder = info.folder.empty() ? "" : new_folder("trial");
    const Strings command{"true"};
    const auto prepared = usable ? call("prepare", {{"argv", command}, {"folder", folder}})
                                 : Reply{Reply::Outcome::unavailable, "not usable here"};
    const bool wraps = judge("prepares a trial", prepared);
    const auto null = open_file("/dev/null", O_RDWR);
    const auto argv = wraps && prepared.body["argv"].is_array() ? prepared.body["argv"].texts() : command;
    const auto ending =
        Launcher().run(argv, variables_from_value(prepared.body["env"]), {{null.get(), null.get(), null.get()}, 60, 1});
    if (wraps)
      judge("the wrapped command runs", {}, "",
            ending.is_clean() ? "" : text_of("`{}` {}", shell_words(argv), ending.describe()));

    const auto input = [&] {
      return Value::Object{{"folder", folder},
                           {"files", folder.empty() ? Strings() : list_artifacts(folder)},
                           {"outcome", describe_ending(ending, command)}};
    };
    if (wraps) judge("finishes the trial", call("finish", input()), "FAIL");
    const auto first = read(input());
    if (!judge("reads a trial that launched no kernel", first, "WARN")) return;
    const auto second = read(input());
    if (second.ok() && !(second.body == first.body)) {
      report_({"reads the same again", "WARN", "a second read gave other records"});
    } else {
      judge("reads the same again", second, "FAIL");
    }
  }

  void check_foreign_files(const PluginInfo& info) {
    if (!info.implements("recognise")) return;
    const auto folder = new_folder("foreign");
    write_file(folder + "/empty", "");
    write_file(folder + "/table.csv", "fruit,count\napple,3\n");
    write_file(folder + "/noise.json", std::string(100'000, '[').replace(0, 7, "\xFF\xFE\x00{[\"\x80", 7));
    const auto files = list_files(folder);
    const auto claims = call("recognise", {{"paths", files}});
    judge("does not claim foreign files", claims, "FAIL",
          contains(claims.body.items(), Value(true)) ? "it claimed one" : "");
    const auto folders = call("recognise", {{"paths", Strings{folder}}, {"are_folders", true}});
    judge("does not claim a foreign folder", folders, "FAIL", folders.body.at(0).boolean() ? "it claimed it" : "");
    judge("survives reading foreign files", read({{"files", files}}), "PASS");
  }

  void check_sample(const std::string& sample) {
    if (!path_exists(sample)) fail("--sample: {} does not exist", sample);
    auto files = is_folder(sample) ? list_files(sample, FileLinks::follow) : Strings{sample};
    if (!is_folder(sample) ||
        !call("recognise", {{"paths", Strings{sample}}, {"are_folders", true}}).body.at(0).boolean()) {
      const auto claims = call("recognise", {{"paths", files}});
      Strings claimed;
      for (std::size_t at = 0; at < files.size(); ++at) {
        if (claims.body.at(at).boolean()) claimed.push_back(files[at]);
      }
      if (!judge("recognises the sample", claims, "FAIL", claimed.empty() ? "it claimed no file of " + sample : ""))
        return;
      files = claimed;
    }
    auto reply = read({{"files", files}});
    const auto& summary = reply.body["summary"];
    reply.body.set("text", text_of("{} dispatches of {}", summary["dispatch_count"].integer(),
                                   count_of(summary["kernels"].items().size(), "kernel")));
    judge("reads the sample", reply, "FAIL");
  }

  void check_reporter() {
    const auto results = to_json(build_results(awkward_run()));
    const auto reply = worker_.call(request("report", {{"folder", new_folder("report")}}), 0, results);
    if (judge("reports on awkward results", reply, "FAIL"))
      report_({"writes a file", reply.body.items().empty() ? "WARN" : "PASS", join(reply.body.texts(), ", ")});
  }

  const CheckSubject& subject_;
  const std::function<void(const CheckResult&)>& report_;
  Worker worker_;
  ScratchFolder scratch_;
};

}  // namespace

void run_conformance_checks(const CheckSubject& subject, const std::function<void(const CheckResult&)>& report) {
  Checker(subject, report).run();
}

}  // namespace aorta
