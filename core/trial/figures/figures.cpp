#include "core/trial/figures/figures.hpp"

#include <fcntl.h>

#include "core/model/steps.hpp"
#include "core/trial/figures/file_figures.hpp"
#include "core/trial/figures/known_logs.hpp"
#include "core/trial/figures/outputs.hpp"
#include "core/trial/figures/printed_figures.hpp"

namespace aorta {
namespace {

void note_too_few_steps(const Recipe& recipe, const MeasuredSteps& steps, Findings& findings) {
  if (steps.size() == 0 || std::cmp_greater_equal(steps.steady_count(), recipe.steps) ||
      findings.verdict() != TrialVerdict::pass)
    return;
  findings.notes.push_back(text_of("the command ended after {}, of the {} that were asked for",
                                   count_of(steps.steady_count(), "steady step"), recipe.steps));
}

bool comes_from_the_command(const MetricInfo& metric) {
  return metric.role == MetricRole::printed || metric.role == MetricRole::step_time || metric.name == loss_metric ||
         metric.name == item_rate_metric;
}

}  // namespace

MeasuredSteps read_printed_steps(const Recipe& recipe, const Logs& logs, const std::vector<Regex>& chatter,
                                 Findings& findings) {
  if (recipe.step_time_regex) return read_declared_steps(*recipe.step_time_regex, logs, chatter, findings);
  return recipe.recognises_steps() ? recognise_steps(logs, chatter) : MeasuredSteps();
}

void read_figures(const Recipe& recipe, const Logs& logs, const std::vector<Regex>& chatter, const std::string& folder,
                  MeasuredSteps timed_steps, Findings& findings) {
  read_printed_metrics(recipe, logs, chatter, findings);
  const auto backward_losses = std::exchange(timed_steps.losses, {});
  auto steps = timed_steps.size() > 0 && !recipe.step_time_regex ? std::move(timed_steps)
                                                                 : read_printed_steps(recipe, logs, chatter, findings);
  note_too_few_steps(recipe, steps, findings);
  add_steps(std::move(steps), static_cast<std::size_t>(recipe.steps), findings);
  read_file_figures(recipe, folder, findings);
  if (recipe.metrics.empty()) read_benchmark_files(folder, findings);
  const auto is_loss = [](const DeclaredMetric& metric) { return has_text(lower(metric.name), loss_metric); };
  const bool is_asked_for = std::ranges::count(recipe.judging.same, loss_metric, &SameResult::name) > 0;
  if (std::ranges::count(recipe.metrics, loss_metric, &DeclaredMetric::name) == 0 &&
      (is_asked_for || std::ranges::none_of(recipe.metrics, is_loss)))
    recognise_loss(recipe, logs, chatter, findings);
  const bool prints_a_loss = std::ranges::count(findings.outputs, loss_metric, &Output::name) > 0;
  OutputBuilder backward(recipe, prints_a_loss ? "backward_loss" : loss_metric, OutputUnit::value);
  for (const double loss : backward_losses) backward.add_value(loss);
  std::move(backward).finish(findings);
  read_text_outputs(recipe, logs, folder, findings);
}

bool read_figures_again(const Recipe& recipe, const TrialPaths& paths, TrialResult& trial) {
  if (!trial.launched()) return true;
  auto& stored = trial.findings;
  Findings fresh{.failures = stored.failures, .errors = stored.errors};
  const auto out = paths.logs_folder + "/stdout.log";
  const auto err = paths.logs_folder + "/stderr.log";
  const bool has_logs = is_regular_file(out) && is_regular_file(err);
  MeasuredSteps timed;
  if (or_none(stored.step_definition).is_clock()) timed = {stored.step_definition.value(), stored.step_times_ms};
  if (has_logs) {
    const std::array files{open_file(out, O_RDONLY), open_file(err, O_RDONLY)};
    read_figures(recipe, {files[0].get(), files[1].get(), ".log", or_none(trial.ending.logs_at_stop)}, {},
                 paths.logs_folder, std::move(timed), fresh);
  } else if (!recipe.step_time_regex) {
    add_steps(std::move(timed), static_cast<std::size_t>(recipe.steps), fresh);
  }
  if (or_none(fresh.step_definition).is_clock()) fresh.warmup_steps = trial.warmup_steps;

  std::erase_if(trial.metrics.all, [](const Metric& each) { return comes_from_the_command(each.info); });
  trial.metrics.all.insert(trial.metrics.all.begin(), fresh.printed.all.begin(), fresh.printed.all.end());
  // Stored notes are text, and these are the words in which those about a metric begin.
  std::erase_if(trial.notes, [](const std::string& note) { return note.starts_with("the metric"); });
  for (const auto& note : fresh.notes) append_unique(trial.notes, note);
  fresh.warnings = std::move(stored.warnings);
  fresh.evidence = std::move(stored.evidence);
  stored = std::move(fresh);
  trial.warmup_steps.reset();
  if (trial.metrics.has(step_time_metric)) add_steady_step_time(trial);
  return has_logs;
}

}  // namespace aorta
