#include "core/host/conformance.hpp"

#include <unistd.h>

#include "core/host/sampling.hpp"
#include "core/store/layout.hpp"
#include "support/error.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

class Checker {
  using enum CheckStatus;

 public:
  Checker(const CheckSubject& subject, const std::function<void(const CheckResult&)>& report)
      : subject_(subject), report_(report), plugin_{subject.plugin}, worker_(subject.timeout_seconds) {}

  void run() {
    const auto loaded = worker_.call(LoadRequest{plugin_});
    report_({"loads, with the entry symbol and a sound descriptor", loaded.ok() ? pass : fail, loaded.message});
    if (!loaded.ok()) return;
    const auto& info = loaded.answer;
    const auto expected = text_of("aorta-{}.so", info.name);
    const bool is_named = base_name(subject_.plugin) == expected;
    report_({"file is named after the plugin", is_named ? pass : warn, is_named ? "" : "expected " + expected});
    const bool is_documented =
        !info.summary.empty() && !info.version.empty() &&
        std::ranges::none_of(info.options, [](const OptionSpec& option) { return option.help.empty(); });
    report_({"has a version, a summary and help for each option", is_documented ? pass : warn});
    judge("declines an unknown extension", worker_.call(ExtensionRequest{plugin_}));
    if (info.plays(PluginRole::collector)) check_collector(info);
    if (info.plays(PluginRole::reporter)) check_reporter();
  }

 private:
  Reply<Readout> read(const CollectorInput& input, const Reading& reading = {}) {
    std::uint64_t bytes = 0;
    for (const auto& file : or_none(input.files)) bytes += file_size(file);
    return worker_.call(ReadRequest{{.inputs = {input}, .reading = reading}}, bytes);
  }
  Reply<Readout> read(const Strings& files) { return read(CollectorInput{plugin_, "", "", files}); }
  Reply<Strings> recognise(const Strings& paths, bool are_folders) {
    return worker_.call(RecogniseRequest{plugin_, paths, are_folders});
  }

  // A refusal with a message is within the rules, and counts as `if_refused`.
  bool judge(const char* name, const CallStatus& status, CheckStatus if_refused = skip, const std::string& flaw = "",
             const std::string& found = "") {
    const auto violations = join(status.violations, "; ");
    if (status.is_fault() || !violations.empty() || (status.ok() && !flaw.empty())) {
      report_({name, fail, status.is_fault() ? status.message : (violations.empty() ? flaw : violations)});
      return false;
    }
    report_({name, status.ok() ? pass : if_refused, status.ok() ? found : status.message});
    return status.ok();
  }

  std::string new_folder(const char* name) const {
    auto folder = path_join(scratch_.path(), name);
    make_folders(folder);
    return folder;
  }

  void check_collector(const PluginInfo& info) {
    judge("configures with its defaults", worker_.call(ConfigureRequest{plugin_}), warn);
    const auto probed = worker_.call(ProbeRequest{plugin_});
    const bool usable = judge("probes this machine", probed, skip, "", probed.answer.value_or(""));
    const auto absent = path_join(scratch_.path(), "absent");
    const auto planned = worker_.call(PrepareRequest{plugin_, {"true"}, info.folder.empty() ? "" : absent, true});
    judge("prepares a dry run, writing nothing", planned, planned.outcome == Outcome::unavailable ? fail : skip,
          path_exists(absent) ? "it created its folder" : "");
    check_trial(info, usable);
    if (info.implements(Callback::sample)) check_sampler(usable);
    check_foreign_files(info);
    for (const auto& sample : subject_.samples) check_sample(sample);
  }

  void check_trial(const PluginInfo& info, bool usable) {
    const auto folder = info.folder.empty() ? "" : new_folder("trial");
    const Strings command{"true"};
    const auto prepared = usable ? worker_.call(PrepareRequest{plugin_, command, folder})
                                 : Reply<LaunchChanges>{{Outcome::unavailable, "not usable here"}};
    // A plugin that only reads files still has a trial to finish and to read.
    const bool prepares = info.implements(Callback::prepare);
    if (!prepares) report_({"prepares a trial", skip, "it has no prepare function"});
    const bool wraps = prepares ? judge("prepares a trial", prepared) : prepared.ok();
    const auto argv = wraps ? prepared.answer.argv.value_or(command) : command;
    const auto ending = subject_.run_command(argv, prepared.answer.env);
    if (wraps && prepares)
      judge("the wrapped command runs", {}, skip,
            ending.is_clean() ? "" : text_of("`{}` {}", shell_words(argv), ending.describe()));

    const auto input = [&] {
      return CollectorInput{plugin_, "", folder, folder.empty() ? Strings() : list_artifacts(folder),
                            CommandOutcome{command, ending}};
    };
    if (wraps) judge("finishes the trial", worker_.call(FinishRequest{input()}), fail);
    const auto first = read(input());
    if (!judge("reads a trial that launched no kernel", first, warn)) return;
    const auto second = read(input());
    if (second.ok() && to_json(second.answer) != to_json(first.answer)) {
      report_({"reads the same again", warn, "a second read gave other records"});
    } else {
      judge("reads the same again", second, fail);
    }
  }

  // Twice, since what one trial leaves in the worker's memory must not harm the next.
  void check_sampler(bool usable) {
    if (!usable) return report_({"samples a trial", skip, "not usable here"});
    for (const auto& [name, seconds] :
         {std::pair{"samples a trial", "0.3"}, std::pair{"samples a trial that ends at once", "0"}}) {
      Sampling sampling(worker_, {plugin_, {static_cast<std::uint64_t>(::getpid())}});
      const auto start = clock_ns(CLOCK_MONOTONIC);
      sampling.start(start);
      subject_.run_command({"sleep", seconds}, {});
      const auto reply = sampling.finish();
      const double length_ms = static_cast<double>(clock_ns(CLOCK_MONOTONIC) - start) / 1e6;
      const auto is_off_the_clock = [&](const TimeSeries& each) {
        return each.times_ms.front() < -1000 || each.times_ms.back() > length_ms + 1;
      };
      const auto& [scalars, series, remarks] = reply.answer;
      judge(name, reply, warn,
            std::ranges::any_of(series, is_off_the_clock) ? "its points are not on the trial's clock" : "",
            text_of("{} and {} series", count_of(scalars.size(), "metric"), series.size()));
    }
  }

  void check_foreign_files(const PluginInfo& info) {
    if (!info.implements(Callback::recognise)) return;
    const auto folder = new_folder("foreign");
    write_file(folder + "/empty", "");
    write_file(folder + "/table.csv", "fruit,count\napple,3\n");
    write_file(folder + "/noise.json", std::string(100'000, '[').replace(0, 7, "\xFF\xFE\x00{[\"\x80", 7));
    const auto files = list_files(folder);
    const auto claims = recognise(files, false);
    judge("does not claim foreign files", claims, fail, claims.answer.empty() ? "" : "it claimed one");
    const auto folders = recognise({folder}, true);
    judge("does not claim a foreign folder", folders, fail, folders.answer.empty() ? "" : "it claimed it");
    judge("survives reading foreign files", read(files), pass);
  }

  void check_sample(const std::string& sample) {
    if (!path_exists(sample)) aorta::fail("--sample: {} does not exist", sample);
    auto files = is_folder(sample) ? list_files(sample, FileLinks::follow) : Strings{sample};
    if (!is_folder(sample) || recognise({sample}, true).answer.empty()) {
      const auto claims = recognise(files, false);
      if (!judge("recognises the sample", claims, fail, claims.answer.empty() ? "it claimed no file of " + sample : ""))
        return;
      files = claims.answer;
    }
    const auto reply = read(files);
    const auto& summary = reply.answer.summary;
    judge(
        "reads the sample", reply, fail, "",
        text_of("{} dispatches of {}", summary.dispatch_count.value_or(0), count_of(summary.kernels.size(), "kernel")));
    if (reply.ok()) check_what_explain_needs(files);
  }

  // None of it is required, so what the sample lacks is skipped.
  void check_what_explain_needs(const Strings& files) {
    Reading reading;
    reading.timeline = reading.diagnosis = true;
    const auto reply = read(CollectorInput{plugin_, "", "", files}, reading);
    if (!judge("reads the sample with its links", reply, fail)) return;
    const auto& found = or_none(reply.answer.summary.diagnosis);
    const auto note = [&](const char* name, bool is_found, const char* what_to_push) {
      report_({name, is_found ? pass : skip, is_found ? "" : what_to_push});
    };
    note("gives explain the GPU's work", found.has_gpu_work, "push dispatches with their times");
    note("gives explain the host's calls", found.has_calls, "push API calls with their dispatches' correlation ids");
    note("gives explain steps", found.steps > 0, "push markers with AORTA_ROLE_STEP");
    note("gives explain operators", found.has_operators, "push markers with AORTA_ROLE_OPERATOR");
    note("gives explain shapes", found.has_shapes, "give operators their shapes and types");
    note("gives explain places in the code", found.has_frames, "push frames");
  }

  void check_reporter() {
    const auto reply = worker_.report({plugin_, new_folder("report")}, ResultsFile(subject_.results, scratch_.path()));
    if (judge("reports on awkward results", reply, fail))
      report_({"writes a file", reply.answer.empty() ? warn : pass, join(reply.answer, ", ")});
  }

  const CheckSubject& subject_;
  const std::function<void(const CheckResult&)>& report_;
  PluginCall plugin_;
  Worker worker_;
  ScratchFolder scratch_;
};

}  // namespace

void run_conformance_checks(const CheckSubject& subject, const std::function<void(const CheckResult&)>& report) {
  Checker(subject, report).run();
}

}  // namespace aorta
