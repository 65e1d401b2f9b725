#include "plugins/shared/rocm/tables.hpp"

#include <atomic>

#include "plugins/shared/rocm/rows.hpp"
#include "support/error.hpp"

namespace aorta::rocm {
namespace {

struct TableJob {
  Recording recording;
  TableRules rules;
  std::shared_ptr<ProcessSink> sink;
  std::vector<PartOutcome> parts;
  std::atomic<std::size_t> parts_done{0};

  void report() const {
    const auto& layout = recording.layout;
    const auto warn = [&](std::string_view message) { sink->call().warn(text_of("{}: {}", recording.path, message)); };
    std::vector<csv::Flaws> flaws;
    std::uint64_t timed_rows = 0;
    std::uint64_t flawed_rows = 0;
    for (const auto& part : parts) {
      for (const auto& kind : part.flaws.kinds) flawed_rows += kind.second.rows;
      flaws.push_back(part.flaws);
      timed_rows += part.timed_rows;
    }
    const auto messages = csv::describe_flaws(recording.path, layout, flaws);
    sink->report_flaws(
        messages, flawed_rows,
        rules.kernels && recording.subject == "kernel" && std::ranges::any_of(flaws, &csv::Flaws::is_cut_short));

    if (timed_rows >= 4 && layout.escapes_quotes && std::ranges::none_of(parts, &PartOutcome::is_precise)) {
      warn(
          "every timestamp ends in 0, as if a spreadsheet had kept only fifteen digits, so each duration may be off "
          "by 10 ns or more");
    }
    const bool lists_dispatches = recording.content == Content::dispatches || recording.content == Content::counters;
    if (lists_dispatches && rules.kernels &&
        (layout.find({"starttimestamp", "beginns"}) < 0 || layout.find({"endtimestamp", "endns"}) < 0)) {
      warn("it lacks the start and end timestamp columns, so it gives calls but no times");
    }
  }
};

std::size_t part_count(const Recording& recording) {
  // These relate each row to earlier ones.
  if (recording.repeats_dispatches() || recording.content == Content::roctx_events ||
      recording.content == Content::totals)
    return 1;
  constexpr std::uint64_t least_part_bytes = 1U << 20U;
  // Several parts a thread, so that all threads end at about the same time.
  return std::clamp<std::uint64_t>(file_size(recording.path) / least_part_bytes, 1, 16 * reader_thread_count());
}

}  // namespace

std::vector<Task> table_tasks(const Recording& recording, const std::shared_ptr<ProcessSink>& sink,
                              const TableRules& rules) {
  const auto boundaries = csv::part_boundaries(recording.path, recording.layout, part_count(recording));
  auto job = std::make_shared<TableJob>();
  job->recording = recording;
  job->rules = rules;
  job->sink = sink;
  job->parts.resize(boundaries.size() - 1);
  std::vector<Task> tasks;
  for (std::size_t part = 0; part < job->parts.size(); ++part) {
    tasks.emplace_back([job, part, begin = boundaries[part], end = boundaries[part + 1]] {
      try {
        job->parts[part] = read_rows(job->recording, {part, begin, end}, *job->sink, job->rules);
      } catch (const Error& error) {
        throw sdk::Invalid(text_of("{}: {}", job->recording.path, error.what()));
      }
      if (++job->parts_done == job->parts.size()) job->report();
    });
  }
  return tasks;
}

}  // namespace aorta::rocm
