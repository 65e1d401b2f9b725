#include "plugins/shared/rocm/read.hpp"

#include "plugins/shared/rocm/passes.hpp"
#include "plugins/shared/rocm/samples.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/input_file.hpp"

namespace aorta::rocm {
namespace {

// Lower is better.
int rank_of(const Recording& recording) {
  const int by_content = recording.content == Content::totals ? 1 : (recording.content == Content::counters ? 2 : 0);
  return by_content + (recording.has_times ? 0 : 10);
}

// The files that one process wrote.
class ProcessFiles {
 public:
  // Whether it has a file of the same kind already. Only their records can tell whether they hold one run or two.
  bool has_one_like(const Recording& recording) const {
    const auto table = tables_.find(recording.subject);
    const auto* known =
        recording.content >= Content::database ? whole_ : (table != tables_.end() ? table->second : nullptr);
    const auto unpacked = [](const Recording& each) { return without_compression_suffix(each.path); };
    return known != nullptr && unpacked(*known) != unpacked(recording) && known->content == recording.content &&
           rank_of(*known) == rank_of(recording) && recording.content != Content::counters &&
           recording.content != Content::agents;
  }

  void add(const Recording& recording, std::uint32_t pass) {
    pass_ = pass;
    if (recording.content == Content::counters) counters_ = &recording;
    pid_ = std::max(pid_, recording.pid);
    const bool is_whole = recording.content >= Content::database;
    auto& best = is_whole ? whole_ : tables_[recording.subject];
    if (best == nullptr || (is_whole ? recording.content < best->content : rank_of(recording) < rank_of(*best)))
      best = &recording;
  }

  void plan(const std::string& folder, const std::string& stem, WholeFileReader read_whole_file, const sdk::Call& call,
            const sdk::Sink& sink, FlawLog& flaws, bool may_lack_tables, std::vector<Task>& tasks) const {
    const auto kernels = tables_.find("kernel");
    const bool has_trace = kernels != tables_.end() && rank_of(*kernels->second) == 0;
    const bool reads_whole = whole_ != nullptr && !has_trace;
    auto info = identity(folder, stem);
    info.format = !reads_whole ? "csv" : (whole_->content == Content::database ? "rocpd" : "json");
    const auto process = std::make_shared<ProcessSink>(call, sink, info, &flaws);
    const auto append = [&](std::vector<Task> more) { std::ranges::move(more, std::back_inserter(tasks)); };
    if (reads_whole) return append(read_whole_file(*whole_, process));
    const auto is_of_kernels = [](const auto& table) { return table.first == "kernel" || table.first == "agent"; };
    if (whole_ != nullptr && whole_->generation == Generation::v3 && may_lack_tables &&
        std::ranges::all_of(tables_, is_of_kernels)) {
      process->leave_out_kernels();
      append(read_whole_file(*whole_, process));
    }

    const auto* trace =
        kernels != tables_.end() && kernels->second->content != Content::totals ? kernels->second : nullptr;
    const bool by_guid = counters_ != nullptr && counters_->layout.has("guid") && counters_->pid == 0;
    if (counters_ != nullptr && counters_ != trace)
      append(table_tasks(*counters_, process, {.kernels = false, .by_guid = by_guid}));
    for (const auto& [subject, recording] : tables_) {
      // HIP's own list of copies says more than the one from the layer below it.
      if (subject == "copy" && tables_.contains("operation")) continue;
      if (!recording->remark.empty()) call.warn(text_of("{}: {}", recording->path, recording->remark));
      if (subject == "sample") {
        tasks.push_back(sample_task(*recording, trace, process));
      } else if (pass_ == 0 || subject == "kernel" || subject == "agent") {
        const bool gives_kernels = subject != "operation" || kernels == tables_.end();
        append(table_tasks(*recording, process, {.kernels = gives_kernels, .by_guid = by_guid}));
      }
    }
  }

 private:
  // rocprofv3 names its files <host>/<pid>_<table> unless told otherwise.
  sdk::ProcessInfo identity(const std::string& folder, const std::string& stem) const {
    sdk::ProcessInfo info{.pid = pid_, .pass = pass_};
    const auto number = parse_integer(stem).value_or(0);
    if (number <= 0) return info;
    if (info.pid == 0) info.pid = static_cast<std::uint64_t>(number);
    const auto* any = whole_ != nullptr ? whole_ : tables_.begin()->second;
    const auto name = base_name(folder);
    if (any->generation == Generation::v3 && !is_pass_folder(name) && !name.starts_with("rank_")) info.host = name;
    return info;
  }

  std::map<std::string, const Recording*> tables_;
  const Recording* whole_ = nullptr;
  const Recording* counters_ = nullptr;
  std::uint64_t pid_ = 0;
  std::uint32_t pass_ = 0;
};

std::vector<Recording> identify_all(Generation generation, const Strings& files, const sdk::Call& call, bool is_live) {
  std::vector<Recording> recordings;
  Strings problems;
  std::vector<std::optional<Recording>> identified(files.size());
  read_in_parallel(files.size(), [&](std::size_t at) { identified[at] = identify(files[at]); });
  for (auto& recording : identified) {
    if (!recording || (recording->generation != generation && recording->content != Content::unreadable)) continue;
    if (recording->content == Content::unreadable) {
      problems.push_back(text_of("{} cannot be read: {}", recording->path, recording->remark));
    } else if (recording->content >= Content::database || !recording->subject.empty()) {
      recordings.push_back(std::move(*recording));
    }
  }
  // rocprof-compute exports such a list beside the tables that it was made from.
  const auto is_list = [](const Recording& each) { return each.only_lists_kernels(); };
  if (std::ranges::any_of(recordings,
                          [&](const Recording& each) { return each.subject == "kernel" && !is_list(each); }))
    std::erase_if(recordings, is_list);
  const bool has_records =
      std::ranges::any_of(recordings, [](const Recording& each) { return each.subject != "agent"; });
  if (!has_records && !problems.empty()) throw sdk::Invalid(abbreviate(join(problems, "\n"), 1500));
  if (recordings.empty() && !is_live)
    throw sdk::Invalid("none of the files holds kernels, API calls, markers or copies in this profiler's formats");
  constexpr std::size_t most_named = 10;
  for (std::size_t at = 0; at < std::min(problems.size(), most_named); ++at) call.warn_of_loss(problems[at]);
  if (problems.size() > most_named) call.warn(count_of(problems.size() - most_named, "more file") + " cannot be read");
  return recordings;
}

}  // namespace

bool is_written_by(Generation generation, const std::string& path, bool is_folder) {
  const auto recording = is_folder ? std::nullopt : identify(path);
  return recording && recording->generation == generation;
}

void read_recordings(Generation generation, WholeFileReader read_whole_file, const sdk::Call& call,
                     const Strings& files, bool is_live, const sdk::Sink& sink) {
  const auto recordings = identify_all(generation, files, call, is_live);
  const auto passes = number_passes(recordings, call, is_live);
  std::map<std::pair<std::string, std::string>, ProcessFiles> processes;
  for (std::size_t at = 0; at < recordings.size(); ++at) {
    const auto& path = recordings[at].path;
    std::pair key{parent_folder(absolute_path(path)), process_stem(path)};
    if (processes[key].has_one_like(recordings[at])) key.second = base_name(path) + "/";
    processes[key].add(recordings[at], passes[at]);
  }
  FlawLog flaws;
  std::vector<Task> tasks;
  for (const auto& [key, process] : processes)
    process.plan(key.first, key.second, read_whole_file, call, sink, flaws, !is_live, tasks);
  // One damaged file costs only its own records, unless there are no others.
  std::mutex mutex;
  Strings problems;
  std::size_t failed = 0;
  for (auto& task : tasks) {
    task = [&, read = std::move(task)] {
      try {
        read();
      } catch (const sdk::Invalid& error) {
        const std::lock_guard lock(mutex);
        append_unique(problems, error.what());
        ++failed;
      }
    };
  }
  const auto all_tasks = tasks.size();
  run_in_parallel(std::move(tasks));
  if (failed > 0 && (failed == all_tasks || recordings.size() == 1))
    throw sdk::Invalid(abbreviate(join(problems, "\n"), 1500));
  for (const auto& problem : problems) flaws.add(call, {problem}, 0, true);
  flaws.finish(call);
}

}  // namespace aorta::rocm
