#include "core/trial/collectors.hpp"

#include <aorta/collector.h>

#include <set>
#include "core/measure/ranks.hpp"
#include "core/recipe/filter.hpp"

namespace aorta {
namespace {

std::string about(const ChosenPlugin& plugin, std::string_view message) {
  return text_of("collector '{}': {}", plugin.info.name, message);
}

void take_warnings(const ChosenPlugin& plugin, const CallStatus& reply, Strings& warnings) {
  for (const auto& warning : reply.warnings) append_unique(warnings, about(plugin, warning));
}

// For calls made before the first trial: a refusal stops the sweep, and a fault only drops the collector.
bool survives(const ChosenPlugin& plugin, const CallStatus& reply, Strings& warnings) {
  take_warnings(plugin, reply, warnings);
  if (reply.is_fault())
    append_unique(warnings, text_of("collector '{}' is left out: it {}", plugin.info.name, reply.message));
  if (!reply.is_fault() && !reply.ok()) fail("{}", about(plugin, reply.message));
  return reply.ok();
}

// What a collector may safely narrow its capture to.
std::string capture_pattern(const Reading& reading, const Strings& required) {
  if (!required.empty()) return required.front();
  const auto filter = read_filter(Node::from_value(reading.filter, "filter"));
  return filter.kernel.size() == 1 ? filter.kernel.front().pattern() : "";
}

void count_as_missing(const std::set<std::int64_t>& ranks, std::string_view what, std::string_view advice,
                      TrialResult& trial) {
  if (ranks.empty()) return;
  trial.notes.push_back(text_of("{} for {} of {}, so the trial gives no GPU figures{}", what,
                                name_ranks({ranks.begin(), ranks.end()}), trial.ranks->size, advice));
  auto missing = ranks;
  missing.insert(trial.ranks->missing.begin(), trial.ranks->missing.end());
  trial.ranks->missing.assign(missing.begin(), missing.end());
}

// A rank that was profiled is missing too if it left no kernels where others did, or no counters in one pass.
void note_incomplete_ranks(const Readout& read, TrialResult& trial) {
  if (!trial.ranks || read.summary.ranks.empty()) return;
  std::set<std::int64_t> silent(trial.ranks->profiled.begin(), trial.ranks->profiled.end());
  for (const auto& rank : read.summary.ranks) silent.erase(rank.rank);
  // When one rank fails, the launcher ends the others before they write.
  count_as_missing(silent, "no kernel was recorded",
                   trial.passed() ? ". If a rank uses no GPU, leave it out with --ranks." : "", trial);
  std::set<std::int64_t> lacking;
  for (const auto rank : read.ranks_lacking_a_pass) {
    if (!silent.contains(rank)) lacking.insert(rank);
  }
  count_as_missing(lacking, "a pass recorded no counters", "", trial);
}

bool acts_before_launch(const PluginInfo& info) {
  return !info.folder.empty() || info.implements(Callback::prepare) ||
         (info.implements(Callback::probe) && !info.implements(Callback::sample));
}

}  // namespace

void CollectorSetup::Plugin::fields(Fields& field) {
  field("path", path);
  field("options", options);
  field("acts_before_launch", acts_before_launch);
}

void CollectorSetup::fields(Fields& field) {
  field("plugins", plugins);
  field("reading", reading);
  field("kernel_patterns", kernel_patterns);
  field("timeout", timeout);
}

Collectors::Collectors(Worker& worker, std::vector<ChosenPlugin> chosen, Reading reading, Strings& warnings)
    : worker_(worker), reading_(std::move(reading)) {
  configure(std::move(chosen), warnings);
}

Collectors::Collectors(Worker& worker, const CollectorSetup& described, Purpose purpose, Strings& warnings)
    : worker_(worker), reading_(described.reading), kernel_patterns_(described.kernel_patterns) {
  std::vector<ChosenPlugin> chosen;
  for (const auto& plugin : described.plugins) {
    if (purpose == Purpose::launch && !plugin.acts_before_launch) continue;
    auto reply = worker.call(LoadRequest{{plugin.path}});
    if (!reply.ok()) fail("cannot load the collector {} here: {}", plugin.path, reply.message);
    chosen.push_back({std::move(reply.answer), plugin.options});
  }
  configure(std::move(chosen), warnings);
}

CollectorSetup Collectors::describe() const {
  CollectorSetup setup{.reading = reading_, .kernel_patterns = kernel_patterns_, .timeout = worker_.timeout()};
  for (const auto& entry : active_)
    setup.plugins.push_back(
        {absolute_path(entry.plugin.info.path), entry.plugin.options, acts_before_launch(entry.plugin.info)});
  return setup;
}

void Collectors::configure(std::vector<ChosenPlugin> chosen, Strings& warnings) {
  std::ranges::stable_sort(chosen, {}, [](const ChosenPlugin& plugin) { return plugin.info.wrap_order; });
  for (auto& plugin : chosen) {
    const auto reply = plugin.info.implements(Callback::configure) ? worker_.call(ConfigureRequest{plugin.call()})
                                                                   : Reply<CollectorNeeds>();
    if (!survives(plugin, reply, warnings)) {
      lost_one_ = true;
      continue;
    }
    auto resources = reply.answer.resources;
    if (!plugin.info.folder.empty()) resources.push_back(text_of("the folder {}/", plugin.info.folder));
    for (const auto& other : active_) {
      const auto shared = std::ranges::find_first_of(resources, other.resources);
      if (shared == resources.end()) continue;
      fail("the collectors '{}' and '{}' cannot be used together: both need {}. Run a sweep with each.",
           other.plugin.info.name, plugin.info.name, *shared);
    }
    for (const auto& pattern : reply.answer.kernel_patterns) append_unique(kernel_patterns_, pattern);
    active_.push_back({std::move(plugin), reply.answer.passes, std::move(resources)});
  }
  count_passes();
}

void Collectors::count_passes() {
  passes_ = active_.empty() ? 1 : std::ranges::max(active_, {}, &Active::passes).passes;
}

void Collectors::leave_out_profilers() {
  std::erase_if(active_, [](const Active& entry) { return acts_before_launch(entry.plugin.info); });
}

bool Collectors::collect_counters() const {
  return passes_ > 1 || std::ranges::any_of(active_, [](const Active& entry) {
           return contains(entry.resources, AORTA_RESOURCE_COUNTERS);
         });
}

bool Collectors::has_profilers() const {
  return std::ranges::any_of(active_, [](const Active& entry) { return acts_before_launch(entry.plugin.info); });
}

std::vector<ChosenPlugin> Collectors::samplers() const {
  std::vector<ChosenPlugin> found;
  for (const auto& entry : active_) {
    if (entry.plugin.info.implements(Callback::sample)) found.push_back(entry.plugin);
  }
  return found;
}

std::vector<Regex> Collectors::chatter_patterns() const {
  std::vector<Regex> patterns{Regex("^aorta hook: ")};
  for (const auto& entry : active_) {
    if (!entry.plugin.info.chatter_pattern.empty()) patterns.emplace_back(entry.plugin.info.chatter_pattern);
  }
  return patterns;
}

void Collectors::probe(const Cell& cell, Strings& warnings) {
  const auto lost = std::erase_if(active_, [&](const Active& entry) {
    if (!entry.plugin.info.implements(Callback::probe)) return false;
    return !survives(entry.plugin, worker_.call(ProbeRequest{entry.plugin.call(cell.env), cell.gpu_command()}),
                     warnings);
  });
  if (lost == 0) return;
  lost_one_ = true;
  count_passes();
}

Collectors::Session::Session(Collectors& owner, const TrialPaths& paths, Strings& notes)
    : owner_(owner), paths_(paths), notes_(notes) {
  for (const auto& entry : owner.active_) {
    lost_.push_back(entry.hangs >= hangs_tolerated);
    if (lost_.back())
      notes_.push_back(about(entry.plugin, text_of("left out, after hanging {} times", hangs_tolerated)));
  }
}

bool Collectors::Session::takes_part(std::size_t index, std::uint32_t pass) const {
  return !lost_[index] && pass < owner_.active_[index].passes;
}

std::string Collectors::Session::folder_of(const ChosenPlugin& plugin) const {
  return plugin.info.folder.empty() ? "" : path_join(paths_.artifact_root, plugin.info.folder);
}

template <typename Request>
Reply<typename Request::Answer> Collectors::Session::call(std::size_t index, const Request& request) {
  auto& entry = owner_.active_[index];
  auto reply = owner_.worker_.call(request, std::exchange(input_bytes_, 0));
  take_warnings(entry.plugin, reply, notes_);
  if (reply.lost_records) lost_records_.insert(index);
  if (!reply.is_fault()) return reply;
  lost_[index] = true;
  if (reply.outcome == Outcome::hung) ++entry.hangs;
  append_unique(notes_,
                text_of("collector '{}' {}, so its metrics are missing", entry.plugin.info.name, reply.message));
  return reply;
}

WrappedCommand Collectors::Session::wrap(WrappedCommand command, std::uint32_t pass, bool dry_run,
                                         const std::string& rank_folder) {
  for (std::size_t index = 0; index < owner_.active_.size() && !command.refusal; ++index) {
    const auto& plugin = owner_.active_[index].plugin;
    if (!takes_part(index, pass)) continue;
    auto folder = folder_of(plugin);
    if (!folder.empty() && !rank_folder.empty()) folder = path_join(folder, rank_folder);
    if (!dry_run && !folder.empty()) {
      for (const auto& each : {paths_.artifact_root, folder_of(plugin), folder}) ensure_real_folder(each);
    }
    if (!plugin.info.implements(Callback::prepare)) continue;
    const auto reply = call(index, PrepareRequest{plugin.call(command.env), command.argv, folder, dry_run,
                                                  capture_pattern(owner_.reading_, owner_.kernel_patterns_), pass,
                                                  owner_.reading_.operators});
    if (reply.is_fault()) continue;
    if (!reply.ok()) command.refusal = about(plugin, reply.message);
    if (reply.answer.argv) command.argv = *reply.answer.argv;
    for (const auto& variable : reply.answer.env) set_variable(command.env, variable);
  }
  return command;
}

std::vector<CollectorInput> Collectors::Session::inputs_of(const ChosenPlugin& plugin, const Cell& cell,
                                                           const Ending& ending, const std::string& stderr_path) {
  std::vector<CollectorInput> inputs;
  const auto add = [&](const std::string& folder) {
    const auto files = folder.empty() ? Strings() : list_artifacts(folder);
    for (const auto& file : files) input_bytes_ += file_size(file);
    inputs.push_back(
        {plugin.call(cell.env), plugin.info.name, folder, files, CommandOutcome{cell.command, ending, stderr_path}});
  };
  if (!ranks_ || plugin.info.folder.empty()) {
    add(folder_of(plugin));
    return inputs;
  }
  for (const auto& rank : *ranks_) {
    const auto folder = path_join(folder_of(plugin), rank_folder_name(rank.number));
    if (!is_real_folder(folder)) continue;
    add(folder);
    inputs.back().rank = rank.number;
    inputs.back().host = rank.host;
  }
  return inputs;
}

std::optional<std::string> Collectors::Session::finish(const Cell& cell, const Ending& ending, std::uint32_t pass,
                                                       const std::string& stderr_path) {
  for (std::size_t index = 0; index < owner_.active_.size(); ++index) {
    const auto& plugin = owner_.active_[index].plugin;
    const auto folder = folder_of(plugin);
    if (!takes_part(index, pass) || (!folder.empty() && ranks_ && ranks_->empty())) continue;
    if (!folder.empty() && (!is_real_folder(folder) || real_path(folder) != folder)) {
      lost_[index] = true;
      notes_.push_back(about(plugin, "the command removed its folder or replaced it with a link, so nothing was read"));
    } else if (plugin.info.implements(Callback::finish)) {
      for (const auto& input : inputs_of(plugin, cell, ending, stderr_path)) {
        const auto reply = call(index, FinishRequest{input});
        if (reply.is_fault()) break;
        if (reply.ok()) continue;
        return (ranks_ ? text_of("rank {}: ", input.rank.value_or(0)) : "") + about(plugin, reply.message);
      }
    }
  }
  return std::nullopt;
}

void Collectors::Session::read_one(std::size_t index, const Cell& cell, TrialResult& trial) {
  const auto& plugin = owner_.active_[index].plugin;
  const auto& info = plugin.info;
  ReadRequest request{{inputs_of(plugin, cell, trial.ending), owner_.reading_, owner_.kernel_patterns_}};
  request.reading.kernels_by_process = request.reading.timeline = request.reading.diagnosis = true;
  if (or_none(trial.findings.step_definition).precedes_recording)
    request.reading.bare_step_ns = 1e6 * trial.metrics.number(steady_step_time_metric).value_or(0);
  if (request.inputs.empty() || !info.implements(Callback::read)) return;
  for (auto& input : request.inputs) input.spans = trial.spans;
  auto reply = call(index, request);
  if (!info.folder.empty()) trial.metrics.add({info.metric_prefix + "_artifact_dir"}, folder_of(plugin));
  if (!reply.ok() && !reply.is_fault()) notes_.push_back(about(plugin, reply.message));
  if (!reply.ok()) return;

  note_incomplete_ranks(reply.answer, trial);
  auto& summary = reply.answer.summary;
  summary.lost_records |= lost_records_.contains(index);
  info.advise(summary);
  // A sum over some of the ranks would pass for a faster job.
  if (info.folder.empty() || !trial.lacks_ranks()) trial.metrics.add_summary(info.metric_prefix, summary, notes_);
  const bool saw_kernels = summary.kernels_before_filter > 0;
  if (!info.folder.empty() && !saw_kernels && summary.scalars.empty() && reply.warnings.empty() && !summary.diagnosis &&
      !summary.lost_records) {
    notes_.push_back(about(
        plugin,
        "no kernel was recorded, so there are no GPU metrics. Likely causes: the command never used the GPU; it only "
        "asks a daemon or scheduler to do the work (docker run, srun), in which case run aorta inside the container "
        "or job; or it ended by SIGKILL or _exit before the profiler could write."));
  }
  if (info.folder.empty() && !saw_kernels) return;
  trial.collections.push_back({info.name, info.version, plugin.options, info.folder, std::move(summary)});
}

void Collectors::Session::read(const Cell& cell, TrialResult& trial) {
  for (std::size_t index = 0; index < owner_.active_.size(); ++index) {
    if (!lost_[index]) read_one(index, cell, trial);
  }
}

}  // namespace aorta
