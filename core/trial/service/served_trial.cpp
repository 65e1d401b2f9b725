#include "core/trial/service/served_trial.hpp"

#include <csignal>

#include "support/console.hpp"
#include "support/digest.hpp"

namespace aorta {

ServedTrial::ServedTrial(const Recipe& recipe, ServiceKeeper& keeper, const Cell& cell, const TrialPaths& paths,
                         TrialResult& trial, bool has_profilers, Hook run_hook)
    : recipe_(recipe),
      keeper_(keeper),
      cell_(cell),
      paths_(paths),
      trial_(trial),
      profiles_server_(has_profilers && or_none(recipe.service).is_profiled),
      run_hook_(std::move(run_hook)) {
  // Trials that are hours apart are no pairs, whatever their numbers.
  if (or_none(recipe.service).restart == Restart::never && trial.sitting)
    trial.sitting->server = sha256(cell.server_key()).substr(0, 16);
}

void ServedTrial::warm_up(const Variables& env) {
  const auto scratch = paths_.logs_folder + "/.warm-up";
  auto own = env;
  set_variable(own, {"AORTA_ARTIFACT_DIR", scratch});
  for (std::int64_t count = 1; count <= recipe_.warmup && !is_down(); ++count) {
    ensure_real_folder(scratch);
    set_variable(own, {"AORTA_TRIAL", std::to_string(-count)});
    const auto client =
        with_port(with_placeholder({cell_.command, own}, artifacts_placeholder, scratch), server_->port());
    if (const auto problem = run_hook_("a warm-up", client, "warm-up.log")) append_unique(trial_.notes, *problem);
    remove_tree(scratch);
  }
}

WrappedCommand ServedTrial::begin_pass(Classifier& classifier, Collectors::Session& session, const Variables& env,
                                       std::uint32_t pass) {
  const ServiceKeeper::Wrap wrap = [&](WrappedCommand command) {
    return session.wrap(std::move(command), pass, false);
  };
  server_ = &keeper_.server_for(cell_, trial_.index, env, paths_.logs_folder, profiles_server_ ? wrap : nullptr);
  if (server_->refusal()) return {.refusal = server_->refusal()};
  const auto placed = [&](const Strings& argv) {
    return with_port(with_placeholder({argv, env}, artifacts_placeholder, paths_.logs_folder), server_->port());
  };
  auto client = placed(cell_.command);
  if (is_down()) return client;
  // Servers catch errors as they probe the machine, so these fail no trial.
  if (const auto logs = server_->take_start_up_logs()) {
    Findings found;
    classifier.classify_service(*logs, {}, {}, {}, found);
    for (const auto& each : found.evidence)
      append_unique(trial_.notes, text_of("as the service started, {} fired: {}", each.id, abbreviate(each.text, 200)));
  }
  server_->skip_output();
  if (keeper_.is_new_to(cell_)) warm_up(env);
  const auto unprepared = is_down() ? std::nullopt : run_hook_("prepare", placed(cell_.prepare), "prepare.log");
  if (is_down()) return client;
  if (unprepared) return {.refusal = unprepared};
  server_->skip_output();
  started_ns_ = profiler_clocks_ns();
  auto wrapped = profiles_server_ ? client : session.wrap(client, pass, false);
  trial_.profiled = profiles_server_ || wrapped.argv != client.argv || wrapped.env != client.env;
  return wrapped;
}

void ServedTrial::judge_server(Classifier& classifier, std::uint32_t pass, Findings& findings) {
  const auto ended_ns = profiler_clocks_ns();
  for (std::size_t clock = 0; profiles_server_ && clock < started_ns_.size(); ++clock)
    trial_.spans.push_back({started_ns_[clock], ended_ns[clock]});
  // A client hears of a crash before the server's tree has gone.
  const auto& death = server_->death(findings.verdict() == TrialVerdict::pass ? 0 : 0.5);
  const auto suffix = pass == 0 ? std::string(service_log_suffix) : text_of(".pass{}{}", pass, service_log_suffix);
  const auto out = create_log(paths_.logs_folder + "/stdout" + suffix);
  const auto err = create_log(paths_.logs_folder + "/stderr" + suffix);
  const Logs logs{out.get(), err.get(), suffix};
  server_->copy_output(logs);
  classifier.classify_service(logs, server_->failure(), death, server_->logs_at_stop(), findings);
}

std::optional<std::string> ServedTrial::end_pass(Collectors::Session& session, const Ending& ending, std::uint32_t pass,
                                                 const std::string& stderr_path) {
  // The server may be what hangs, and the next cell would get the blame.
  if (ending.timed_out || ending.stopped_by_watch) keeper_.stop_sharing();
  if (!profiles_server_) return server_->failure() ? std::nullopt : session.finish(cell_, ending, pass, stderr_path);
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
  return session.finish(served, own_ending, pass, server_->stderr_path());
}

}  // namespace aorta
