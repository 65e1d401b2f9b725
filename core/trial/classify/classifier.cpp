#include "core/trial/classify/classifier.hpp"

#include <csignal>

#include "support/process.hpp"

namespace aorta {
namespace {

constexpr std::int64_t vram_growth_mib = 256;
constexpr std::string_view traceback_detector = "tier4:python_traceback";

struct FirstMatch {
  std::optional<LogLine> line;
  Value captured = Value::Object();
};

const char* exit_detector(int exit_code) {
  if (exit_code == -SIGSEGV) return "tier1:sigsegv";
  if (exit_code == -SIGABRT) return "tier1:sigabrt";
  return exit_code == -SIGBUS ? "tier1:sigbus" : "tier1:exit_nonzero";
}

}  // namespace

Classifier::Classifier(const Recipe& recipe, std::vector<Regex> chatter)
    : settings_(recipe.detectors), chatter_(std::move(chatter)) {
  for (const auto& detector : built_in_detectors()) {
    if (detector.pattern == nullptr || !settings_.enabled(detector.id)) continue;
    auto& patterns = std::string_view(detector.id).starts_with("tier3") ? kernel_patterns_ : output_patterns_;
    patterns.push_back({detector.id, Regex(detector.pattern)});
  }
  if (!kernel_patterns_.empty()) kernel_log_.emplace();
}

void Classifier::begin(const Logs& logs, pid_t tree_root) {
  logs_ = logs;
  findings_ = Findings();
  if (settings_.tier_enabled("tier3")) before_ = gpus_.read();
  if (kernel_log_) kernel_log_->read_new_lines();
  memory_.begin();
  if (settings_.enabled("tier2:hang")) hang_watch_.emplace(settings_, logs, tree_root);
}

double Classifier::poll_interval() const { return std::clamp(settings_.hang_window / 4, 0.02, 5.0); }

bool Classifier::should_kill() {
  if (hang_watch_) hang_watch_->poll(gpus_);
  return settings_.hang_kills && hang_watch_ && hang_watch_->reason();
}

void Classifier::fire(Strings& list, const char* id, std::string_view evidence, std::optional<std::string> source) {
  if (!settings_.enabled(id)) return;
  list.emplace_back(id);
  findings_.add_evidence(id, evidence, std::move(source));
}

Logs Classifier::before_stop() const {
  auto logs = logs_;
  logs.ends = or_none(logs_at_stop_);
  return logs;
}

void Classifier::check_exit(const Ending& ending, const std::string& trial_folder) {
  const auto evidence = [&] {
    const auto line = last_error_line(before_stop(), chatter_);
    return ending.describe() + (line.empty() ? "" : "; stderr ends with: " + line);
  };
  if (ending.timed_out) {
    fire(findings_.errors, "tier1:timeout", evidence());
  } else if (ending.exit_code != 0 && !ending.stopped_by_watch) {
    fire(findings_.failures, exit_detector(ending.exit_code), evidence());
  }
  if (!settings_.enabled("tier1:coredump")) return;
  const auto names = list_folder(trial_folder);
  const auto core =
      std::ranges::find_if(names, [](const std::string& name) { return name == "core" || name.starts_with("core."); });
  if (core != names.end()) fire(findings_.failures, "tier1:coredump", "left the file " + *core);
}

void Classifier::check_hang(const Ending& ending) {
  if (!hang_watch_ || !hang_watch_->reason()) return;
  if (ending.is_clean() && !ending.stopped_by_watch) {
    findings_.capture.set("tier2_hang_latched_but_reconciled", true);
  } else {
    fire(findings_.failures, "tier2:hang",
         *hang_watch_->reason() + (ending.stopped_by_watch ? "; aorta stopped it" : ""));
  }
}

void Classifier::check_system() {
  if (!settings_.tier_enabled("tier3")) return;
  kernel_lines_ = kernel_log_ ? split(kernel_log_->read_new_lines(), "\n") : Strings();
  // /dev/kmsg puts "level,sequence,time,flags;" before the message.
  for (auto& line : kernel_lines_) line.erase(0, is_digit(line.front()) ? line.find(';') + 1 : 0);
  for (const auto& pattern : kernel_patterns_) {
    const auto line =
        std::ranges::find_if(kernel_lines_, [&](const std::string& text) { return pattern.regex.found_in(text); });
    if (line != kernel_lines_.end()) fire(findings_.failures, pattern.id, *line, "kernel log");
  }
  const auto after = gpus_.read();
  findings_.peak_vram_mib = std::max(before_.vram_mib, after.vram_mib);
  if (before_.vram_mib && after.vram_mib && *after.vram_mib - *before_.vram_mib >= vram_growth_mib) {
    fire(findings_.warnings, "tier3:vram_growth",
         text_of("used GPU memory rose from {} to {} MiB", *before_.vram_mib, *after.vram_mib));
  }
}

void Classifier::check_built_in_patterns() {
  if (open_file_size(logs_.stdout_fd) + open_file_size(logs_.stderr_fd) == 0) return;
  std::vector<std::optional<LogLine>> lines(output_patterns_.size());
  std::vector<LogSearch> searches;
  for (const auto& pattern : output_patterns_)
    searches.push_back(search_for_first(pattern.regex, lines[searches.size()]));
  scan_logs(logs_, searches, chatter_);
  for (std::size_t index = 0; index < lines.size(); ++index) {
    if (!searches[index].problem.empty()) findings_.notes.push_back(searches[index].problem);
    const auto& [id, regex] = output_patterns_[index];
    if (!lines[index]) continue;
    // Python answers a signal with a traceback. Other errors may only have been held back until then.
    if (logs_at_stop_ && id == traceback_detector && !is_in_logs(regex, before_stop(), chatter_)) continue;
    findings_.failures.emplace_back(id);
    findings_.add_evidence(id, lines[index]->text, lines[index]->file, lines[index]->number);
  }
}

// It goes first, as the cause of whatever else fired.
void Classifier::check_memory(const Ending& ending) {
  if (findings_.failures.empty()) return;
  auto cause = memory_.find_cause(ending, logs_, chatter_, kernel_lines_);
  if (!cause || !settings_.enabled(cause->id)) return;
  cause->text = printable(cause->text);
  findings_.failures.insert(findings_.failures.begin(), cause->id);
  findings_.evidence.insert(findings_.evidence.begin(), std::move(*cause));
}

bool Classifier::condition_holds(const CustomPattern& pattern, const Value& captured, const Ending& ending) {
  if (!pattern.condition) return true;
  try {
    return pattern.condition->holds([&](const Expression::Reference& reference) -> Expression::Operand {
      if (reference.name == "exit_code") return static_cast<double>(ending.exit_code);
      if (reference.name == "walltime_sec") return ending.wall_seconds();
      if (reference.name == "peak_vram_mib") return static_cast<double>(findings_.peak_vram_mib.value_or(0));
      if (!captured[reference.key].is_text()) fail("the group '{}' took no part in the match", reference.key);
      return captured[reference.key].text();
    });
  } catch (const Error& error) {
    if (findings_.notes.size() < 3) {
      append_unique(findings_.notes,
                    text_of("{}: the condition counts as false: {}", pattern.id, abbreviate(error.what(), 200)));
    }
    return false;
  }
}

void Classifier::check_custom_patterns(const Ending& ending, bool requires_pass_signals) {
  std::vector<const CustomPattern*> patterns;
  for (const auto& pattern : settings_.patterns) {
    if (settings_.enabled(pattern.id) && (requires_pass_signals || !pattern.required_for_pass))
      patterns.push_back(&pattern);
  }
  std::vector<FirstMatch> matches(patterns.size());
  std::vector<LogSearch> searches;
  for (const auto* pattern : patterns) {
    // Every match is tried against the condition, so a loss that diverges late still fires.
    searches.push_back({&pattern->regex, [this, pattern, &ending, &found = matches[searches.size()],
                                          groups = pattern->regex.named_groups()](const Regex::Match& match,
                                                                                  const LogSearch::Locate& locate) {
                          Value captured = Value::Object();
                          for (const auto& [name, group] : groups) {
                            if (match.groups[group]) captured.set(name, *match.groups[group]);
                          }
                          if (condition_holds(*pattern, captured, ending)) found = {locate(), std::move(captured)};
                          return !found.line;
                        }});
  }
  scan_logs(logs_, searches, chatter_);

  Strings missing;
  for (std::size_t index = 0; index < patterns.size(); ++index) {
    const auto& pattern = *patterns[index];
    const auto& [line, captured] = matches[index];
    if (const auto& problem = searches[index].problem; !problem.empty()) {
      // Whether it would have fired is unknown, so the trial is neither a pass nor a failure.
      findings_.capture.set("classifier_error", problem);
      findings_.notes.push_back(text_of("{}: {}", pattern.id, problem));
      if (pattern.on_match != "fail" && !pattern.required_for_pass) continue;
      append_unique(findings_.errors, "meta:pattern_too_costly");
      findings_.add_evidence("meta:pattern_too_costly", problem);
      continue;
    }
    if (!line && pattern.required_for_pass) missing.push_back(pattern.id);
    if (!line) continue;
    findings_.capture.merge(captured.members());
    if (pattern.on_match == "info" || (pattern.on_match == "fail" && pattern.required_for_pass)) continue;
    (pattern.on_match == "fail" ? findings_.failures : findings_.warnings).push_back(pattern.id);
    findings_.add_evidence(pattern.id, line->text, line->file, line->number);
  }
  if (missing.empty()) return;
  findings_.failures.emplace_back("meta:missing_pass_signal");
  findings_.add_evidence("meta:missing_pass_signal", "the output never matched " + join(missing, ", "));
}

void Classifier::classify_service(const Logs& logs, const std::optional<std::string>& failure,
                                  const std::optional<Ending>& death, std::optional<LogSizes> logs_at_stop,
                                  Findings& of_client) {
  logs_ = logs;
  logs_at_stop_ = logs_at_stop;
  findings_ = Findings();
  const auto& ending = or_none(death);
  if (failure || death) {  // even with tier 1 disabled: the client had nothing to measure
    const auto* id = failure ? "tier1:service_not_ready" : "tier1:service_died";
    const bool has_stderr = !last_error_line(before_stop(), chatter_).empty();
    const auto words = last_error_line(has_stderr ? before_stop() : Logs{logs.stdout_fd, logs.stdout_fd}, chatter_);
    findings_.failures.emplace_back(id);
    findings_.add_evidence(id,
                           text_of("the service {}{}{}", failure.value_or(ending.describe()),
                                   words.empty() ? "" : "; its last words: ", words),
                           (has_stderr || words.empty() ? "stderr" : "stdout") + logs.suffix);
  }
  check_built_in_patterns();
  check_custom_patterns(ending, false);
  if (failure) kernel_lines_.clear();
  check_memory(ending);
  const auto put_first = [&](Strings Findings::*list) {
    for (const auto& id : of_client.*list) append_unique(findings_.*list, id);
    of_client.*list = findings_.*list;
  };
  for (const auto list : {&Findings::failures, &Findings::errors, &Findings::warnings, &Findings::notes})
    put_first(list);
  std::erase_if(of_client.evidence, [&](const Evidence& each) {
    return std::ranges::count(findings_.evidence, each.id, &Evidence::id) > 0;
  });
  of_client.evidence.insert(of_client.evidence.begin(), findings_.evidence.begin(), findings_.evidence.end());
  of_client.capture.merge(findings_.capture.members());
}

Findings Classifier::classify(const Ending& ending, const std::string& trial_folder) {
  logs_at_stop_ = ending.logs_at_stop;
  if (ending.had_enough_steps) logs_ = before_stop();
  if (ending.start_error) {  // even with tier 1 disabled: nothing ran, so it cannot have passed
    findings_.errors.emplace_back("tier1:exec_failed");
    findings_.add_evidence("tier1:exec_failed", *ending.start_error);
  } else {
    double clock = monotonic_seconds();
    const auto lap = [&] {
      const double before = std::exchange(clock, monotonic_seconds());
      return 1000 * (clock - before);
    };
    check_exit(ending, trial_folder);
    findings_.tier_ms[0] = lap();
    check_hang(ending);
    findings_.tier_ms[1] = lap();
    check_system();
    findings_.tier_ms[2] = lap();
    check_built_in_patterns();
    findings_.tier_ms[3] = lap();
    check_custom_patterns(ending, !ending.had_enough_steps);
    findings_.tier_ms[4] = lap();
    check_memory(ending);
  }
  if (!settings_.disabled_ids.empty()) findings_.capture.set("disabled_detectors", settings_.disabled_ids);
  if (!settings_.disabled_tiers.empty()) findings_.capture.set("disabled_detector_tiers", settings_.disabled_tiers);
  return std::move(findings_);
}

}  // namespace aorta
