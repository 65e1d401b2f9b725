#include "core/store/summary_file.hpp"

#include <cmath>

#include "core/store/hide_secrets.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

constexpr const char* summary_format_key = "aorta_run_summary";
constexpr std::size_t most_trials_kept = 100;
constexpr std::size_t most_kernel_samples_kept = 50'000;
constexpr std::size_t samples_like_a_timeline = 200;  // in size

// A kernel's place, its calls and its nanoseconds, one kernel after another.
using KernelColumns = std::vector<double>;

KernelColumns columns_of_kernels(const std::vector<KernelSample>& kernels) {
  KernelColumns columns;
  for (const auto& each : kernels)
    columns.insert(columns.end(), {static_cast<double>(each.kernel), each.calls, std::round(each.total_ns)});
  return columns;
}

std::vector<KernelSample> kernels_of_columns(const KernelColumns& columns, std::size_t known) {
  std::vector<KernelSample> kernels;
  for (std::size_t at = 0; at + 2 < columns.size(); at += 3) {
    if (!(columns[at] >= 0 && columns[at] < static_cast<double>(known)))
      fail("it names a kernel that it does not list");
    kernels.push_back({static_cast<std::uint32_t>(columns[at]), columns[at + 1], columns[at + 2]});
  }
  return kernels;
}

struct KeptTrial {
  StoredTrial trial;
  bool is_judged = true;
  std::vector<std::optional<double>> metrics;  // by their places
  KernelColumns kernels;
  KernelColumns step_kernels;
  std::optional<Timeline> timeline;

  void fields(Fields& field) {
    field("trial", trial.index);
    field("verdict", trial.verdict);
    field("exit_code", trial.exit_code);
    field("wall_sec", trial.wall_seconds);
    field("metrics", metrics);
    field.when(!is_judged, "judged", is_judged);
    field.if_any("profiled", trial.profiled);
    field.if_any("timed_out", trial.timed_out);
    field.if_any("lost_records", trial.lost_records);
    field.if_any("failures", trial.failures);
    field.if_any("errors", trial.errors);
    field.if_any("not_finite", trial.not_finite);
    field.if_any("printed_steps", trial.printed_steps);
    field.if_any("step_definition", trial.step_definition);
    field.if_any("kernels", kernels);
    field.if_any("step_kernels", step_kernels);
    field.if_any("timeline", timeline);
  }
};

struct KeptCell {
  std::optional<std::string> error;
  std::vector<CellNote> doubts;
  std::vector<KeptTrial> trials;

  void fields(Fields& field) {
    field("error", error);
    field("cautions", doubts);
    field("trials", trials);
  }
};

struct SummaryFile : RunDigest {
  Run run;
  std::vector<KeptCell> kept;

  void fields(Fields& field) {
    RunDigest::fields(field);
    field("run", run.manifest);
    field("host_env", run.environment);
    field("cautions", cautions);
    field("wall_time_was_collected", run.wall_time_was_collected);
    field("timed_under_counters", run.timed_under_counters);
    field("filtered", run.is_filtered);
    field("follows_steps", run.follows_steps);
    field("steps_are_recorded", run.steps_are_recorded);
    field("kernels", run.kernels);
    field("samples", kept);
  }
};

// Only what causes are found by.
Timeline bare_timeline(Timeline timeline, bool follows_steps) {
  timeline.devices.clear();
  if (follows_steps) timeline.whole.contributors.clear();
  for (auto& phase : timeline.phases) phase.kernels.clear();
  if (timeline.steps) timeline.steps->times.clear();
  if (timeline.steps) timeline.steps->typical_step.clear();
  return timeline;
}

KeptCell keep_cell(const Run& run, const StoredCell& cell) {
  KeptCell kept{cell.error, cell.doubts};
  std::size_t kernel_samples = 0;
  for (const auto& trial : first_of(cell.trials, most_trials_kept)) {
    if (trial.is_screening) continue;
    auto& own = kept.trials.emplace_back(KeptTrial{trial, trial.is_judged()});
    for (const auto& [id, value] : trial.metrics) {
      const auto& metric = run.metrics[id];
      const auto& judging = run.recipe.judging;
      if (metric.is_detail() && metric.name != judging.objective &&
          std::ranges::count(judging.gates, metric.name, &Gate::metric) == 0)
        continue;
      own.metrics.resize(std::max<std::size_t>(own.metrics.size(), id + 1));
      own.metrics[id] = value;
    }
    kernel_samples += trial.kernels.size() + trial.step_kernels.size() + (trial.timeline ? samples_like_a_timeline : 0);
    if (kernel_samples * run.cells.size() > most_kernel_samples_kept) continue;
    own.kernels = columns_of_kernels(trial.kernels);
    own.step_kernels = columns_of_kernels(trial.step_kernels);
    if (trial.timeline) own.timeline = bare_timeline(*trial.timeline, run.follows_steps);
  }
  return kept;
}

StoredTrial restore_trial(KeptTrial kept, const Run& run) {
  auto& trial = kept.trial;
  trial.sitting = std::hash<std::string>()(run.manifest.id) | 1U;
  trial.status = trial.is_sample() ? TrialStatus::ok : TrialStatus::workload_failed;
  if (!kept.is_judged) trial.profiled_metrics.emplace();
  for (std::uint32_t id = 0; id < std::min(kept.metrics.size(), run.metrics.size()); ++id) {
    if (const auto value = kept.metrics[id]) trial.add_metric(id, *value);
  }
  trial.kernels = kernels_of_columns(kept.kernels, run.kernels.size());
  if (kept.timeline && kept.timeline->steps)
    trial.step_kernels = kernels_of_columns(kept.step_kernels, run.kernels.size());
  if (kept.timeline) trial.timeline = std::make_shared<Timeline>(std::move(*kept.timeline));
  return std::move(trial);
}

template <typename File>
File read_summary(const std::string& path) {
  auto file = read_json_file<File>(path);
  if (file.format > run_format_version)
    fail("{} is in format {}, and this aorta reads up to format {}. Use a newer aorta.", path, file.format,
         run_format_version);
  return file;
}

}  // namespace

void CellDigest::fields(Fields& field) {
  field("name", name);
  field("trials", trials);
  field("passed", passed);
  field("typical", typical);
  field("chief_kernels_ms", chief_kernels);
  field.if_any("printed_steps", steps);
  field("stack", stack);
}

void RunDigest::fields(Fields& field) {
  field(summary_format_key, format);
  field("id", id);
  field("time", time);
  field("started_at_us", started_at_us);
  field("commit", commit);
  field("uncommitted_changes", has_uncommitted_changes);
  field("labels", labels);
  field("ticket", ticket);
  field("hardware", hardware);
  field("objective", objective);
  field("metrics", metrics);
  field("cells", cells);
}

bool is_summary_file(const std::string& path) {
  return is_regular_file(path) && has_text(try_read_file(path, 64).value_or(""), summary_format_key);
}

std::string summary_text(const RunDigest& digest, const Run& run) {
  SummaryFile file{digest};
  auto& copy = file.run;
  copy.manifest = run.manifest;
  copy.manifest.id = digest.id;
  copy.manifest.cells.clear();
  if (copy.manifest.code) copy.manifest.code = CodeState{copy.manifest.code->checkouts};
  copy.environment = run.environment;
  for (const auto flag : {&Run::wall_time_was_collected, &Run::timed_under_counters, &Run::is_filtered,
                          &Run::follows_steps, &Run::steps_are_recorded})
    copy.*flag = run.*flag;
  for (const auto& cell : run.cells) {
    copy.manifest.cells.push_back(cell.cell);
    const auto& trials = file.kept.emplace_back(keep_cell(run, cell)).trials;
    if (copy.kernels.empty() &&
        std::ranges::any_of(trials, [](const KeptTrial& each) { return !each.kernels.empty(); }))
      copy.kernels = run.kernels;
  }
  if (std::ranges::any_of(run.cells, [](const StoredCell& cell) { return cell.trials.size() > most_trials_kept; }))
    file.cautions.push_back(
        {CautionKind::incomplete, text_of("its summary keeps only the first {} trials of a cell", most_trials_kept)});
  if (copy.kernels.size() < run.kernels.size())
    file.cautions.push_back({CautionKind::incomplete, "its summary leaves out the kernels, as there are too many"});
  return to_json(file, JsonStyle::compact) + "\n";
}

RunDigest read_run_digest(const std::string& path) { return read_summary<RunDigest>(path); }

Run read_summarised_run(const std::string& path) {
  auto file = read_summary<SummaryFile>(path);
  auto& run = file.run;
  try {
    if (file.kept.empty() || file.kept.size() != run.manifest.cells.size() || file.kept.size() != file.cells.size())
      fail("its lists of cells do not agree");
    run.recipe = read_recipe(stored_recipe(run.manifest.recipe));
    run.metrics = file.metrics;
    for (const auto& caution : file.cautions) run.add_caution(cautions::Recorded{caution.kind, caution.text});
    for (std::size_t at = 0; at < file.kept.size(); ++at) {
      auto& cell = run.cells.emplace_back(StoredCell{.cell = run.manifest.cells[at],
                                                     .error = file.kept[at].error,
                                                     .doubts = file.kept[at].doubts,
                                                     .stack = file.cells[at].stack});
      for (auto& trial : file.kept[at].trials) cell.trials.push_back(restore_trial(std::move(trial), run));
    }
  } catch (const Error& error) {
    fail("{} is damaged: {}", path, error.what());
  }
  hide_secrets(run);  // aorta 1.1 kept them
  return std::move(run);
}

}  // namespace aorta
