#include "core/host/analysis.hpp"

#include <deque>
#include <map>
#include <set>

#include "core/host/rank_folders.hpp"
#include "core/host/unpacked_files.hpp"
#include "core/store/layout.hpp"
#include "core/store/manifest.hpp"
#include "core/store/run.hpp"
#include "support/input_file.hpp"
#include "support/process.hpp"
#include "support/regex.hpp"

namespace aorta {
namespace {

struct Candidates {
  Strings files;
  Strings folders;
  std::set<std::string> named_files;
  Strings warnings;
};

// A sweep that starts over keeps its old run beside the new one, and the two must not be added up.
bool is_in_replaced_run(std::string_view below_top) {
  static const Regex replaced(R"(\.previous-\d+/)");
  return replaced.found_in(below_top);
}

// Each rank that runs aorta has the same trials, so those count once.
std::size_t count_trials(const std::set<std::string>& folders) {
  std::set<std::pair<std::string, std::string>> trials;
  for (const auto& folder : folders) {
    const auto records = parent_folder(folder);
    if (base_name(records) == records_folder_name) trials.emplace(base_name(parent_folder(records)), base_name(folder));
  }
  return trials.size();
}

Candidates gather_candidates(const Strings& paths) {
  Candidates found;
  std::set<std::string> seen;
  std::set<std::string> folders;
  for (const auto& path : paths) {
    if (!path_exists(path)) fail("{} does not exist", path);
    if (!is_folder(path) && !is_regular_file(path))
      fail("{} is neither a file nor a folder; save the data to a file first", path);
    if (!is_folder(path)) found.named_files.insert(path);
    const auto top = path.substr(0, std::max<std::size_t>(path.find_last_not_of('/') + 1, 1));
    for (const auto& file : is_folder(path) ? list_files(top, FileLinks::follow) : Strings{path}) {
      if (is_in_replaced_run(std::string_view(file).substr(top.size()))) {
        append_unique(found.warnings,
                      text_of("the replaced runs below {} (*.previous-N) are left out; name one to read it", top));
        continue;
      }
      // A file reached twice, by overlapping paths or a link, counts once.
      if (!seen.insert(real_path(file)).second) continue;
      found.files.push_back(file);
      for (auto folder = file; folder.size() > top.size();) folders.insert(folder = parent_folder(folder));
    }
  }
  if (const auto trials = count_trials(folders); trials > 1 && std::ranges::none_of(paths, is_run_directory))
    found.warnings.push_back(
        text_of("these files come from {} trials of sweeps, which are added together here", trials));
  found.folders.assign(folders.begin(), folders.end());
  return found;
}

std::vector<ChosenPlugin> candidate_collectors(const AnalysisRequest& request, Catalog& catalog, Strings& warnings) {
  auto wanted = request.collectors;
  for (const auto* entry : wanted.empty() ? catalog.all() : std::vector<const Catalog::Entry*>()) {
    if (entry->info && entry->info->implements(Callback::recognise)) wanted.push_back({entry->name, {}});
    if (!entry->info)
      warnings.push_back(text_of("plugin '{}' is left out: {} {}", entry->name, entry->path, entry->refusal.message));
  }
  return catalog.choose(PluginRole::collector, wanted, request.options, warnings);
}

class Claims {
 public:
  Claims(const std::vector<ChosenPlugin>& collectors, Worker& worker, Strings& warnings)
      : collectors_(collectors), worker_(worker), warnings_(warnings) {}

  // The files of each collector that has any.
  std::map<std::size_t, Strings> assign(const Candidates& candidates, UnpackedFiles& unpacked) {
    const auto folder_owners = ask(candidates.folders, true);
    std::map<std::size_t, Strings> files;
    Strings loose;
    for (const auto& file : candidates.files) {
      // Sorted by path, so an outer folder comes before those inside it.
      const auto owner = std::ranges::find_if(
          folder_owners, [&](const auto& entry) { return file.starts_with(path_join(entry.first, "")); });
      (owner != folder_owners.end() ? files[owner->second] : loose).push_back(file);
    }
    const auto owners = ask_about_files(loose);
    for (const auto& [file, owner] : owners) files[owner].push_back(file);
    // Also those that are only a compressed copy of a file that is read.
    std::erase_if(loose, [&](const std::string& file) {
      return owners.contains(file) || owners.contains(without_compression_suffix(file));
    });
    for (const auto& [copy, owner] : ask(unpacked.unpack_starts(loose, warnings_), false)) {
      files[owner].push_back(unpacked.original_of(copy));
      unpacked.complete(copy, warnings_);
    }
    return files;
  }

 private:
  using Owners = std::map<std::string, std::size_t>;

  // Each collector opens each file that it is asked about. Where hundreds are named alike but for their digits, the
  // owner of the first is asked about them all, and the others only about those that it leaves.
  Owners ask_about_files(Strings files) {
    constexpr std::size_t least_named_alike = 200;
    std::map<std::string, Strings> by_name;
    for (const auto& file : files) {
      auto name = base_name(file);
      std::erase_if(name, [](unsigned char letter) { return std::isdigit(letter) != 0; });
      by_name[name].push_back(file);
    }
    Owners owners;
    for (const auto& [name, alike] : by_name) {
      if (alike.size() < least_named_alike) continue;
      for (const auto& [first, owner] : ask({alike.front()}, false)) owners.merge(ask(alike, false, owner));
    }
    std::erase_if(files, [&](const std::string& file) { return owners.contains(file); });
    owners.merge(ask(files, false));
    return owners;
  }

  Owners ask(const Strings& paths, bool are_folders, std::optional<std::size_t> only_collector = std::nullopt) {
    Owners owners;
    for (std::size_t index = 0; index < collectors_.size() && !paths.empty(); ++index) {
      if (only_collector && index != only_collector) continue;
      const auto& name = collectors_[index].info.name;
      for (const auto& reply : ask_one(collectors_[index], paths, are_folders)) {
        for (const auto& warning : reply.warnings) append_unique(warnings_, warning);
        if (!reply.ok()) append_unique(warnings_, text_of("collector '{}' is left out: {}", name, reply.message));
        for (const auto& path : reply.ok() ? reply.answer : Strings()) {
          if (owners.try_emplace(path, index).second) continue;
          fail("the collectors '{}' and '{}' both claim {}. Choose one with --collect NAME.",
               collectors_[owners[path]].info.name, name, path);
        }
      }
    }
    return owners;
  }

  // Thousands of files are shared among several workers. If one fails, that is the only reply.
  std::vector<Reply<Strings>> ask_one(const ChosenPlugin& collector, const Strings& paths, bool are_folders) {
    constexpr std::size_t least_paths_of_a_worker = 500;
    const auto shares =
        std::clamp<std::size_t>(paths.size() / least_paths_of_a_worker, 1, std::min<std::size_t>(usable_cores(), 8));
    while (helpers_.size() + 1 < shares) helpers_.emplace_back(worker_.timeout());
    const auto worker_of = [&](std::size_t share) -> Worker& { return share == 0 ? worker_ : helpers_[share - 1]; };
    const auto start_of = [&](std::size_t share) {
      return paths.begin() + static_cast<std::ptrdiff_t>(paths.size() * share / shares);
    };
    for (std::size_t share = 0; share < shares; ++share)
      worker_of(share).begin(RecogniseRequest{collector.call(), {start_of(share), start_of(share + 1)}, are_folders},
                             -1);
    std::vector<Reply<Strings>> replies;
    for (std::size_t share = 0; share < shares; ++share)
      replies.push_back(worker_of(share).end<RecogniseRequest>(paths.size() * 10'000));
    const auto failed = std::ranges::find_if(replies, [](const auto& reply) { return !reply.ok(); });
    return failed != replies.end() ? std::vector{*failed} : replies;
  }

  const std::vector<ChosenPlugin>& collectors_;
  Worker& worker_;
  std::deque<Worker> helpers_;
  Strings& warnings_;
};

std::string with_details(const std::string& message, const Strings& details) {
  return details.empty() ? message : text_of("{}\n  {}", message, join(details, "\n  "));
}

[[noreturn]] void fail_unrecognised(const AnalysisRequest& request, const Candidates& candidates,
                                    const std::vector<ChosenPlugin>& collectors, const Strings& warnings) {
  Strings names;
  for (const auto& collector : collectors) names.push_back(collector.info.name);
  const auto* cause =
      candidates.files.empty() ? " A profiler writes nothing for a command that launched no kernel." : "";
  fail("{}", with_details(text_of("no profiler output was recognised in {} ({}; collectors asked: {}).{}",
                                  abbreviate(join(request.paths, ", "), 300), count_of(candidates.files.size(), "file"),
                                  join(names, ", "), cause),
                          warnings));
}

// A file whose start was lost is nobody's, and may have been a recording.
void warn_of_zeroed_files(const Candidates& candidates, const std::map<std::size_t, Strings>& claims,
                          Strings& warnings) {
  constexpr std::size_t sector = 512;
  std::set<std::string_view> claimed;
  for (const auto& [collector, files] : claims) claimed.insert(files.begin(), files.end());
  Strings zeroed;
  for (const auto& file : candidates.files) {
    if (!claimed.contains(file) && try_read_file(file, sector) == std::string(sector, '\0')) zeroed.push_back(file);
  }
  if (!zeroed.empty())
    warnings.push_back(
        text_of("skipped, since the start is zeros, as after a crash or on a full disk: {}", list_words(zeroed, 5)));
}

// A collector that cannot read its files costs only those, if another can read its own.
Reply<Readout> read_what_can_be(Analysis& analysis, std::size_t readers, std::uint64_t bytes, Worker& worker) {
  auto reply = worker.call(ReadRequest{analysis.recording}, bytes);
  if (reply.ok() || readers < 2) return reply;
  auto rest = analysis.recording;
  std::erase_if(rest.inputs, [&](const CollectorInput& input) {
    const auto alone = worker.call(ReadRequest{{{input}, rest.reading, rest.kernel_patterns}}, bytes);
    if (!alone.ok())
      analysis.warnings.push_back(text_of("the files of '{}' are left out: {}", input.collector, alone.message));
    return !alone.ok();
  });
  if (rest.inputs.empty()) return reply;
  analysis.recording = rest;
  return worker.call(ReadRequest{rest}, bytes);
}

}  // namespace

Analysis analyze_paths(const AnalysisRequest& request, Catalog& catalog, Worker& worker) {
  Analysis analysis;
  const auto candidates = gather_candidates(request.paths);
  analysis.warnings = candidates.warnings;
  const auto collectors = candidate_collectors(request, catalog, analysis.warnings);
  UnpackedFiles unpacked;
  auto files = Claims(collectors, worker, analysis.warnings).assign(candidates, unpacked);
  // Naming one collector settles all doubt.
  if (files.empty() && request.collectors.size() == 1 && collectors.size() == 1 && !candidates.files.empty())
    files[0] = candidates.files;
  if (files.empty()) fail_unrecognised(request, candidates, collectors, analysis.warnings);

  analysis.recording = {.reading = request.reading, .kernel_patterns = request.kernel_patterns};
  auto unread = candidates.named_files;
  std::uint64_t bytes = 0;
  Strings readers;
  const RankFolders ranks(candidates.folders, candidates.named_files);
  for (const auto& [index, claimed] : files) {
    const auto& info = collectors[index].info;
    std::ranges::move(ranks.split_input({collectors[index].call(), info.name}, claimed),
                      std::back_inserter(analysis.recording.inputs));
    readers.push_back(info.name);
    if (analysis.metric_prefix.empty()) analysis.metric_prefix = info.metric_prefix;
    for (const auto& file : claimed) {
      bytes += file_size(unpacked.to_read(file));
      unread.erase(file);
    }
  }
  const auto to_read = [&](const std::string& file) { return unpacked.to_read(file); };
  analysis.recording.unpacked = unpacked.folder();
  for (auto& input : analysis.recording.inputs) {
    if (input.files) std::ranges::transform(*input.files, input.files->begin(), to_read);
  }
  warn_of_zeroed_files(candidates, files, analysis.warnings);
  for (const auto& file : unread)
    analysis.warnings.push_back(text_of("{} is skipped: no collector recognises it", file));
  if (readers.size() > 1) {
    analysis.warnings.push_back(
        text_of("files of {} are added together; choose one with --collect NAME", join(readers, " and ")));
  }

  auto reply = read_what_can_be(analysis, readers.size(), bytes, worker);
  for (const auto& warning : reply.warnings) append_unique(analysis.warnings, unpacked.in_users_terms(warning));
  if (!reply.ok()) {
    reply.message = unpacked.in_users_terms(reply.message);
    fail("{}", with_details(
                   text_of("collector '{}'{} {}", join(readers, "' or '"), reply.is_fault() ? "" : ":", reply.message),
                   analysis.warnings));
  }
  analysis.summary = std::move(reply.answer.summary);
  collectors[files.begin()->first].info.advise(analysis.summary);
  ranks.check_none_missing(analysis.summary, analysis.warnings);
  return analysis;
}

}  // namespace aorta
