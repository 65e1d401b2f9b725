#include "core/trial/service/served_trial.hpp"

#include <csignal>

#include "core/trial/hook.hpp"
#include "support/console.hpp"
#include "support/digest.hpp"

namespace aorta {

ServedTrial::ServedTrial(const TrialContext& context, ServiceKeeper& keeper)
    : WayToRun(context),
      keeper_(keeper),
      profiles_server_(context.collectors.has_profilers() && or_none(recipe_.service).is_profiled) {
  // Trials that are hours apart are no pairs, whatever their numbers.
  if (or_none(recipe_.service).restart == Restart::never && trial_.sitting)
    trial_.sitting->server = sha256(cell_.server_key()).substr(0, 16);
}

void ServedTrial::warm_up() {
  const auto scratch = paths_.logs_folder + "/.warm-up";
  auto own = context().env;
  set_variable(own, {"AORTA_ARTIFACT_DIR", scratch});
  for (std::int64_t count = 1; count <= recipe_.warmup && !has_broken_down(); ++count) {
    ensure_real_folder(scratch);
    set_variable(own, {"AORTA_TRIAL", std::to_string(-count)});
    const auto client =
        with_port(with_placeholder({cell_.command, own}, artifacts_placeholder, scratch), server_->port());
    if (const auto problem = context().run_hook("a warm-up", client, "warm-up.log"))
      append_unique(trial_.notes, *problem);
    remove_tree(scratch);
  }
}

WrappedCommand ServedTrial::begin_pass(std::uint32_t pass) {
  auto& session = context().session;
  const ServiceKeeper::Wrap wrap = [&](WrappedCommand command) {
    return session.wrap(std::move(command), pass, false);
  };
  server_ =
      &keeper_.server_for(cell_, trial_.index, context().env, paths_.logs_folder, profiles_server_ ? wrap : nullptr);
  if (server_->refusal()) return {.refusal = server_->refusal()};
  const auto placed = [&](const Strings& argv) { return with_port(context().placed(argv), server_->port()); };
  auto client = placed(cell_.command);
  trial_.argv = client.argv;
  if (has_broken_down()) return client;
  // Servers catch errors as they probe the machine, so these fail no trial.
  if (const auto logs = server_->take_start_up_logs()) {
    Findings found;
    context().classifier.classify_service(*logs, {}, {}, {}, found);
    for (const auto& each : found.evidence)
      append_unique(trial_.notes, text_of("as the service started, {} fired: {}", each.id, abbreviate(each.text, 200)));
  }
  server_->skip_output();
  if (keeper_.is_new_to(cell_)) warm_up();
  const auto unprepared =
      has_broken_down() ? std::nullopt : context().run_hook("prepare", placed(cell_.prepare), "prepare.log");
  if (has_broken_down()) return client;
  if (unprepared) return {.refusal = unprepared};
  server_->skip_output();
  started_ns_ = profiler_clocks_ns();
  if (context().collectors.has_profilers()) write_file(client_started_file(paths_), "");
  auto wrapped = profiles_server_ ? client : session.wrap(client, pass, false);
  trial_.profiled = profiles_server_ || wrapped.argv != client.argv || wrapped.env != client.env;
  if (!wrapped.refusal) trial_.argv = wrapped.argv;
  return wrapped;
}

void ServedTrial::add_findings(std::uint32_t pass, Findings& findings) {
  const auto ended_ns = profiler_clocks_ns();
  remove_tree(client_started_file(paths_));
  for (std::size_t clock = 0; profiles_server_ && clock < started_ns_.size(); ++clock)
    trial_.spans.push_back({started_ns_[clock], ended_ns[clock]});
  // A client hears of a crash before the server's tree has gone.
  const auto& death = server_->death(findings.verdict() == TrialVerdict::pass ? 0 : 0.5);
  const auto suffix = pass == 0 ? std::string(service_log_suffix) : text_of(".pass{}{}", pass, service_log_suffix);
  const auto out = create_log(paths_.logs_folder + "/stdout" + suffix);
  const auto err = create_log(paths_.logs_folder + "/stderr" + suffix);
  const Logs logs{out.get(), err.get(), suffix};
  server_->copy_output(logs);
  context().classifier.classify_service(logs, server_->failure(), death, server_->logs_at_stop(), findings);
}

std::optional<std::string> ServedTrial::end_pass(const Ending& ending, std::uint32_t pass,
                                                 const std::string& stderr_log) {
  // The server may be what hangs, and the next cell would get the blame.
  if (ending.timed_out || ending.stopped_by_watch) keeper_.stop_sharing();
  if (!profiles_server_) return server_->failure() ? std::nullopt : WayToRun::end_pass(ending, pass, stderr_log);
  auto served = cell_;
  served.command = cell_.service;
  const double asked = monotonic_seconds();
  // Python runs its exit handlers after SIGINT, and profilers write in those.
  const auto own_ending = server_->stop(SIGINT);
  if (monotonic_seconds() - asked > recipe_.grace) {
    show_warning(
        "the profiled server took longer than kill_grace_sec to end. Unless it was writing a long profile, one of its "
        "processes outlasts SIGINT, and every profiled trial waits for it.");
  }
  return context().session.finish(served, own_ending, pass, server_->stderr_path());
}

}  // namespace aorta
