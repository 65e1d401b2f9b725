#include "core/trial/collectors.hpp"

#include <aorta/collector.h>

#include <set>
#include "core/measure/ranks.hpp"

namespace aorta {
namespace {

// Each hang costs a whole timeout, which must not be paid again on every trial of a long sweep.
constexpr int hangs_tolerated = 3;

std::string about(const ChosenPlugin& plugin, std::string_view message) {
  return text_of("collector '{}': {}", plugin.info.name, message);
}

void take_warnings(const ChosenPlugin& plugin, const Reply& reply, Strings& warnings) {
  for (const auto& warning : reply.warnings) append_unique(warnings, about(plugin, warning));
}

// For calls made before the first trial: a refusal stops the sweep, and a fault only drops the collector.
bool survives(const ChosenPlugin& plugin, const Reply& reply, Strings& warnings) {
  take_warnings(plugin, reply, warnings);
  if (reply.is_fault())
    append_unique(warnings, text_of("collector '{}' is left out: it {}", plugin.info.name, reply.message));
  if (!reply.is_fault() && !reply.ok()) fail("{}", about(plugin, reply.message));
  return reply.ok();
}

// What a collector may safely narrow its capture to.
std::string capture_pattern(const Value& filter, const Strings& required) {
  if (!required.empty()) return required.front();
  const auto& kernel = filter["kernel"];
  return kernel.is_text() ? kernel.text() : (kernel.items().size() == 1 ? kernel.at(0).text() : "");
}

void count_as_missing(const std::set<std::int64_t>& ranks, std::string_view what, std::string_view advice,
                      TrialResult& trial) {
  if (ranks.empty()) return;
  trial.notes.push_back(text_of("{} for {} of {}, so the trial gives no GPU figures{}", what,
                                name_ranks({ranks.begin(), ranks.end()}), trial.ranks["size"].integer(), advice));
  auto missing = ranks;
  for (const auto& rank : trial.ranks["missing"].items()) missing.insert(rank.integer());
  trial.ranks.set("missing", Value::Array(missing.begin(), missing.end()));
}

// A rank that was profiled is missing too if it left no kernels where others did, or no counters in one pass.
void note_incomplete_ranks(const Value& read, TrialResult& trial) {
  const auto& recorded = read["summary"]["ranks"].items();
  if (!trial.ranks.is_object() || recorded.empty()) return;
  std::set<std::int64_t> silent;
  for (const auto& rank : trial.ranks["profiled"].items()) silent.insert(rank.integer());
  for (const auto& rank : recorded) silent.erase(rank["rank"].integer());
  // When one rank fails, the launcher ends the others before they write.
  count_as_missing(silent, "no kernel was recorded",
                   trial.verdict() == "pass" ? ". If a rank uses no GPU, leave it out with --ranks." : "", trial);
  std::set<std::int64_t> lacking;
  for (const auto& rank : read["ranks_lacking_a_pass"].items()) {
    if (!silent.contains(rank.integer())) lacking.insert(rank.integer());
  }
  count_as_missing(lacking, "a pass recorded no counters", "", trial);
}

bool acts_before_launch(const PluginInfo& info) {
  return !info.folder.empty() || info.implements("probe") || info.implements("prepare");
}

}  // namespace

Collectors::Collectors(Worker& worker, std::vector<ChosenPlugin> chosen, Value reading, Strings& warnings)
    : worker_(worker), reading_(std::move(reading)) {
  configure(std::move(chosen), warnings);
}

Collectors::Collectors(Worker& worker, const Value& described, Purpose purpose, Strings& warnings)
    : worker_(worker), reading_(described["reading"]), kernel_patterns_(described["kernel_patterns"].texts()) {
  std::vector<ChosenPlugin> chosen;
  for (const auto& plugin : described["plugins"].items()) {
    if (purpose == Purpose::launch && !plugin["acts_before_launch"].boolean()) continue;
    const auto reply = worker.call(Value::Object{{"op", "load"}, {"plugin", plugin["path"]}});
    if (!reply.ok()) fail("cannot load the collector {} here: {}", plugin["path"].text(), reply.message);
    chosen.push_back({PluginInfo(reply.body), plugin["options"]});
  }
  configure(std::move(chosen), warnings);
}

Value Collectors::describe() const {
  Value::Array plugins;
  for (const auto& entry : active_) {
    plugins.emplace_back(Value::Object{{"path", absolute_path(entry.plugin.info.path)},
                                       {"options", entry.plugin.options},
                                       {"acts_before_launch", acts_before_launch(entry.plugin.info)}});
  }
  return Value::Object{{"plugins", plugins},
                       {"reading", reading_},
                       {"kernel_patterns", kernel_patterns_},
                       {"timeout", worker_.timeout()}};
}

void Collectors::configure(std::vector<ChosenPlugin> chosen, Strings& warnings) {
  std::ranges::stable_sort(chosen, {}, [](const ChosenPlugin& plugin) { return plugin.info.wrap_order; });
  for (auto& plugin : chosen) {
    const auto reply = plugin.info.implements("configure") ? worker_.call(plugin.request("configure")) : Reply();
    if (!survives(plugin, reply, warnings)) {
      lost_one_ = true;
      continue;
    }
    auto resources = reply.body["resources"].texts();
    if (!plugin.info.folder.empty()) resources.push_back(text_of("the folder {}/", plugin.info.folder));
    for (const auto& other : active_) {
      const auto shared = std::ranges::find_first_of(resources, other.resources);
      if (shared == resources.end()) continue;
      fail("the collectors '{}' and '{}' cannot be used together: both need {}. Run a sweep with each.",
           other.plugin.info.name, plugin.info.name, *shared);
    }
    for (const auto& pattern : reply.body["kernel_patterns"].texts()) append_unique(kernel_patterns_, pattern);
    const auto passes = static_cast<std::uint32_t>(std::max<std::int64_t>(1, reply.body["passes"].integer()));
    active_.push_back({std::move(plugin), passes, std::move(resources)});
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

std::vector<Regex> Collectors::chatter_patterns() const {
  std::vector<Regex> patterns;
  for (const auto& entry : active_) {
    if (!entry.plugin.info.chatter_pattern.empty()) patterns.emplace_back(entry.plugin.info.chatter_pattern);
  }
  return patterns;
}

void Collectors::probe(const Cell& cell, Strings& warnings) {
  const auto lost = std::erase_if(active_, [&](const Active& entry) {
    if (!entry.plugin.info.implements("probe")) return false;
    auto request = entry.plugin.request("probe");
    request.merge({{"env", variables_to_value(cell.env)}, {"argv", cell.command}});
    return !survives(entry.plugin, worker_.call(request), warnings);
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

Reply Collectors::Session::call(std::size_t index, const Value& request) {
  auto& entry = owner_.active_[index];
  auto reply = owner_.worker_.call(request, std::exchange(input_bytes_, 0));
  take_warnings(entry.plugin, reply, notes_);
  if (!reply.is_fault()) return reply;
  lost_[index] = true;
  if (reply.message.starts_with("hung")) ++entry.hangs;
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
    if (!plugin.info.implements("prepare")) continue;
    auto request = plugin.request("prepare");
    request.merge({{"argv", command.argv},
                   {"env", variables_to_value(command.env)},
                   {"folder", folder},
                   {"kernel_pattern", capture_pattern(owner_.reading_["filter"], owner_.kernel_patterns_)},
                   {"pass", pass},
                   {"operators", owner_.reading_["operators"]},
                   {"dry_run", dry_run}});
    const auto reply = call(index, request);
    if (reply.is_fault()) continue;
    if (!reply.ok()) command.refusal = about(plugin, reply.message);
    if (reply.body["argv"].is_array()) command.argv = reply.body["argv"].texts();
    for (auto& variable : variables_from_value(reply.body["env"])) set_variable(command.env, std::move(variable));
  }
  return command;
}

Value::Array Collectors::Session::input_requests(const ChosenPlugin& plugin, const char* op, const Cell& cell,
                                                 const Ending& ending) {
  Value::Array requests;
  const auto add = [&](const std::string& folder) {
    const auto files = folder.empty() ? Strings() : list_artifacts(folder);
    for (const auto& file : files) input_bytes_ += file_size(file);
    auto& request = requests.emplace_back(plugin.request(op));
    request.merge({{"env", variables_to_value(cell.env)}, {"folder", folder}, {"files", files}});
    request.set("outcome", describe_ending(ending, cell.command));
  };
  if (!ranks_ || plugin.info.folder.empty()) {
    add(folder_of(plugin));
    return requests;
  }
  for (const auto& rank : *ranks_) {
    const auto folder = path_join(folder_of(plugin), rank_folder_name(rank.number));
    if (!is_real_folder(folder)) continue;
    add(folder);
    requests.back().merge({{"rank", rank.number}, {"host", rank.host}});
  }
  return requests;
}

std::optional<std::string> Collectors::Session::finish(const Cell& cell, const Ending& ending, std::uint32_t pass) {
  for (std::size_t index = 0; index < owner_.active_.size(); ++index) {
    const auto& plugin = owner_.active_[index].plugin;
    const auto folder = folder_of(plugin);
    if (!takes_part(index, pass) || (!folder.empty() && ranks_ && ranks_->empty())) continue;
    if (!folder.empty() && (!is_real_folder(folder) || real_path(folder) != folder)) {
      lost_[index] = true;
      notes_.push_back(about(plugin, "the command removed its folder or replaced it with a link, so nothing was read"));
    } else if (plugin.info.implements("finish")) {
      for (const auto& request : input_requests(plugin, "finish", cell, ending)) {
        const auto reply = call(index, request);
        if (reply.is_fault()) break;
        if (reply.ok()) continue;
        return (ranks_ ? text_of("rank {}: ", request["rank"].integer()) : "") + about(plugin, reply.message);
      }
    }
  }
  return std::nullopt;
}

void Collectors::Session::read_one(std::size_t index, const Cell& cell, TrialResult& trial) {
  const auto& plugin = owner_.active_[index].plugin;
  const auto& info = plugin.info;
  Value request =
      Value::Object{{"op", "read"}, {"kernel_patterns", owner_.kernel_patterns_}, {"kernels_by_process", true}};
  request.merge(owner_.reading_.members());
  request.set("inputs", input_requests(plugin, "read", cell, trial.ending));
  if (request["inputs"].items().empty()) return;
  auto reply = call(index, request);
  if (!info.folder.empty()) trial.metrics.values.set(info.metric_prefix + "_artifact_dir", folder_of(plugin));
  if (!reply.ok() && !reply.is_fault()) notes_.push_back(about(plugin, reply.message));
  if (!reply.ok()) return;

  note_incomplete_ranks(reply.body, trial);
  auto& summary = reply.body.member("summary");
  // A sum over some of the ranks would pass for a faster job.
  if (info.folder.empty() || trial.ranks["missing"].items().empty())
    trial.metrics.add_summary(info.metric_prefix, summary, notes_);
  const bool saw_kernels = summary["kernels_before_filter"].integer() > 0;
  if (!info.folder.empty() && !saw_kernels && summary["scalars"].items().empty() && reply.warnings.empty()) {
    notes_.push_back(about(
        plugin,
        "no kernel was recorded, so there are no GPU metrics. Likely causes: the command never used the GPU; it only "
        "asks a daemon or scheduler to do the work (docker run, srun), in which case run aorta inside the container "
        "or job; or it ended by SIGKILL or _exit before the profiler could write."));
  }
  if (info.folder.empty() && !saw_kernels) return;
  Value collection = Value::Object{
      {"collector", info.name}, {"version", info.version}, {"options", plugin.options}, {"folder", info.folder}};
  collection.set("summary", std::move(summary));
  trial.collections.push_back(std::move(collection));
}

void Collectors::Session::read(const Cell& cell, TrialResult& trial) {
  for (std::size_t index = 0; index < owner_.active_.size(); ++index) {
    if (!lost_[index]) read_one(index, cell, trial);
  }
}

}  // namespace aorta
