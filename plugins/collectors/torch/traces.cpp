#include "plugins/collectors/torch/traces.hpp"

#include <deque>
#include <map>

#include "plugins/collectors/torch/records.hpp"
#include "support/format.hpp"
#include "support/parallel.hpp"

namespace aorta::torch {
namespace {

using chrome::find_member;

std::string whole_header(const chrome::Outline& trace) {
  const bool is_whole = !find_member(trace.header, "distributedinfo").empty() &&
                        !find_member(trace.header, "basetimenanoseconds").empty();
  return is_whole ? trace.header : trace.header + chrome::read_trailer(trace);
}

std::int32_t rank_in(const std::string& header) {
  // Its process groups have ranks of their own.
  const auto info = find_member(header, "distributedinfo") + std::string(chrome::padding, '\0');
  std::int32_t rank = AORTA_NO_RANK;
  chrome::Cursor(info.data()).members([&](std::string_view key, std::string_view value) {
    const auto number = chrome::parse_count(value).value_or(UINT64_MAX);
    if (chrome::is_word(key, "rank") && number < (1U << 20U)) rank = static_cast<std::int32_t>(number);
    return true;
  });
  return rank;
}

void describe_devices(const std::string& header, const sdk::Process& process) {
  const auto list = find_member(header, "deviceproperties") + std::string(chrome::padding, '\0');
  chrome::Cursor cursor(list.data());
  for (std::string_view text; (cursor.take('[') || cursor.take(',')) && cursor.value(text);) {
    const std::string device(text);
    const auto id = chrome::parse_count(find_member(device, "id")).value_or(UINT64_MAX);
    if (id <= INT32_MAX)
      process.device(static_cast<std::int32_t>(id), chrome::unescape(find_member(device, "name")), {});
  }
}

// One file, and the threads that read it.
class TraceJob {
 public:
  TraceJob(chrome::Outline trace, sdk::Call call, sdk::Sink sink, std::size_t threads)
      : trace_(std::move(trace)), call_(call), sink_(sink), threads_left_(threads) {}

  void work() {
    std::call_once(opened_, [this] { open(); });
    Counts counts;
    {
      Records records(sink_, *process_, std::bind_front(&TraceJob::merged_process, this), trace_, base_ns_);
      reader_->read([&](const chrome::Event& event) { records.add(event); });
      counts = records.counts();
    }
    const std::lock_guard lock(mutex_);
    counts_ = {counts_.kernels + counts.kernels, counts_.others + counts.others,
               counts_.unsound_kernels + counts.unsound_kernels, counts_.unsound_others + counts.unsound_others,
               counts_.unplaced + counts.unplaced};
    if (--threads_left_ > 0) return;
    losses_ = reader_->losses();
    reader_.reset();
    process_.reset();
    merged_.clear();
  }

  // In a trial, a flaw that every trial has is worded alike, so that it is said once.
  void report(bool is_of_a_trial) const {
    const auto& path = trace_.path;
    for (const auto& loss : losses_) call_.warn_of_loss(loss);
    if (counts_.unsound_kernels > 0)
      call_.warn_of_loss(
          text_of("{}: {} skipped: the name is missing", path, count_of(counts_.unsound_kernels, "kernel")));
    if (counts_.unsound_others > 0) {
      call_.warn(text_of("{}: {} of the host or of copies skipped: the name or the times are missing or unsound", path,
                         count_of(counts_.unsound_others, "event")));
    }
    if (counts_.unplaced > 0) {
      call_.warn(
          text_of("{}: the profiler wrote 0 for the start of {}. The totals include them, and the timeline cannot.",
                  path, count_of(counts_.unplaced, "kernel")));
    }
    if (counts_.kernels > 0) return;
    call_.warn(text_of("{} holds no {}", is_of_a_trial ? "the recording" : path,
                       counts_.others == 0
                           ? "event of a kind that aorta reads"
                           : "GPU kernel: the program used no GPU, or the profiler's activities lacked CUDA"));
  }

  // Equal for the windows of one process, and for copies of one file.
  std::pair<std::int32_t, std::uint64_t> rank_and_pid() const { return {rank_, trace_.host_pid}; }

 private:
  const sdk::Process& merged_process(const std::string& host, std::int32_t rank) {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] =
        merged_.try_emplace({host, rank}, sink_, sdk::ProcessInfo{host, "kineto", 0, rank, 0, AORTA_PROCESS_ALONE});
    if (is_new) describe_devices(trace_.header, entry->second);
    return entry->second;
  }

  void open() {
    const auto header = whole_header(trace_);
    base_ns_ = static_cast<std::int64_t>(chrome::parse_count(find_member(header, "basetimenanoseconds")).value_or(0) &
                                         INT64_MAX);
    rank_ = rank_in(header);
    process_ = std::make_unique<sdk::Process>(
        sink_, sdk::ProcessInfo{chrome::unescape(find_member(header, "host_name")), "kineto", trace_.host_pid, rank_, 0,
                                AORTA_PROCESS_ALONE});
    describe_devices(header, *process_);
    reader_ = std::make_unique<chrome::Reader>(trace_);
  }

  chrome::Outline trace_;
  sdk::Call call_;
  sdk::Sink sink_;
  std::once_flag opened_;
  std::int64_t base_ns_ = 0;
  std::int32_t rank_ = AORTA_NO_RANK;
  std::unique_ptr<sdk::Process> process_;
  std::map<std::pair<std::string, std::int32_t>, sdk::Process> merged_;
  std::unique_ptr<chrome::Reader> reader_;

  std::mutex mutex_;
  std::size_t threads_left_;
  Counts counts_;
  Strings losses_;
};

void warn_of_separate_runs(const std::deque<TraceJob>& jobs, const sdk::Call& call) {
  std::map<std::int32_t, std::uint64_t> pids;
  for (const auto& job : jobs) {
    const auto [rank, pid] = job.rank_and_pid();
    if (pids.try_emplace(rank, pid).first->second == pid) continue;
    return call.warn(
        text_of("traces of different processes {}, so they may be separate runs. They are added together; to set two "
                "side by side, use aorta compare.",
                rank == AORTA_NO_RANK ? "name no rank" : text_of("all say rank {}", rank)));
  }
}

}  // namespace

std::optional<chrome::Outline> kineto_trace(const std::string& path) {
  auto trace = chrome::outline_trace(path);
  return trace && trace->writer == chrome::Writer::kineto ? trace : std::nullopt;
}

std::int32_t rank_of(const chrome::Outline& trace) { return rank_in(whole_header(trace)); }

void read(const sdk::Call& call, const sdk::Input& input, const sdk::Sink& sink) {
  std::deque<TraceJob> jobs;
  std::vector<Task> tasks;
  const auto files = input.files();
  for (const auto& path : files) {
    auto trace = kineto_trace(path);
    if (!trace && input.outcome() != nullptr && has_text(base_name(path), ".json"))
      call.warn_of_loss(path + " is empty or damaged");
    if (!trace) continue;
    // Unpacking takes one thread, and longer than the rest.
    const auto useful = trace->is_compressed ? (files.size() > 1 ? 1 : 2) : file_size(path) / (1U << 20U) + 1;
    const auto threads = std::min<std::size_t>(useful, reader_thread_count());
    tasks.insert(tasks.end(), threads,
                 [&job = jobs.emplace_back(std::move(*trace), call, sink, threads)] { job.work(); });
  }
  if (jobs.empty() && input.outcome() == nullptr) throw sdk::Invalid("none of the files is a trace of torch.profiler");
  if (jobs.empty()) {
    call.warn(
        "no trace was written. The command must run Python, without -I, -S or -E, use PyTorch, and exit by itself. "
        "With --steps it must also run on after those steps. A "
        "program that runs torch.profiler itself must write its trace into AORTA_ARTIFACT_DIR.");
  }
  run_in_parallel(std::move(tasks));
  for (const auto& job : jobs) job.report(input.outcome() != nullptr);
  if (input.outcome() == nullptr) warn_of_separate_runs(jobs, call);
}

}  // namespace aorta::torch
