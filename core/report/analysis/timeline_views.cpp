#include "core/report/analysis/timeline_views.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/measure/kernel_classes.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/table.hpp"

namespace aorta {

namespace {

constexpr const char* no_timeline = "A timeline needs each kernel's start and end, which these files lack.\n";

std::string with_share(std::int64_t part, std::int64_t whole) {
  return part == 0 ? "0"
                   : text_of("{} ({:.0f}%)", duration_text(part),
                             100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string number_text(std::optional<std::int64_t> number) { return number ? std::to_string(*number) : no_figure; }

std::string devices_table(const Timeline& timeline, std::size_t top) {
  Table table({">Rank", ">Device", ">Span", ">Compute", ">Exposed comm.", ">Exposed copies", ">Idle"});
  Table waits({">Rank", ">Device", ">Transfer", ">Waiting for others"});
  for (const auto& each : first_of(timeline.devices, top == 0 ? SIZE_MAX : top)) {
    const auto& parts = each.parts;
    const auto span = parts.total();
    table.add({number_text(each.rank), number_text(each.device), duration_text(span),
               with_share(parts[Cause::kernel], span), with_share(parts[Cause::communication], span),
               with_share(parts[Cause::copy], span), with_share(parts.idle(), span)});
    if (each.collective_wait_ns)
      waits.add({number_text(each.rank), number_text(each.device), duration_text(each.collective_transfer_ns),
                 duration_text(each.collective_wait_ns)});
  }
  auto text = "The whole recording:\n" + table.to_text();
  if (top > 0 && timeline.devices.size() > top)
    text += text_of("... and {} more (--top 0 shows all)\n", timeline.devices.size() - top);
  if (!waits.empty())
    text += text_of("\nCollectives{}:\n{}", timeline.steps ? " in the steady steps" : "", waits.to_text());
  if (timeline.awaited_rank) text += text_of("The others wait for rank {}.\n", *timeline.awaited_rank);
  for (const auto& each :
       timeline.awaited.size() > 1 ? first_of(timeline.awaited, 8) : std::span<const AwaitedInGroup>())
    text += text_of("In the group {}, they wait {} for rank {}.\n", printable(abbreviate(each.group, 60)),
                    duration_text(each.wait_ns), each.rank);
  return text;
}

std::string detail_of(const Contributor& each) {
  if (each.cause > Cause::copy) return abbreviate(each.name, 70);
  const auto [one, several] = each.cause == Cause::copy ? std::pair("copy", "copies") : std::pair("launch", "launches");
  auto text = text_of("{}: {} {}", short_kernel_name(label_of(each), 50), figure_text(each.calls),
                      each.calls == 1 ? one : several);
  if (each.bytes > 0)
    text += text_of(", {} at {} GB/s", bytes_text(each.bytes), figure_text(each.bytes / each.total_ns));
  if (each.cause != Cause::kernel && each.total_ns > 1.05 * each.exposed_ns)
    text += text_of(", {} hidden", duration_text(each.total_ns - each.exposed_ns));
  return text;
}

std::string parts_table(const Breakdown& time) {
  constexpr std::size_t most_details = 4;
  const double total = time.parts.total();
  Table table({">Time", ">Share", "Part"});
  for (const auto cause : all_causes) {
    std::vector<const Contributor*> details;
    for (const auto& each : time.contributors) {
      if (each.cause == cause && std::max(each.exposed_ns, each.total_ns) >= total / 200 &&
          details.size() < most_details)
        details.push_back(&each);
    }
    if (time.parts[cause] == 0 && details.empty()) continue;
    table.add({duration_text(time.parts[cause]), share_text(time.parts[cause] / total),
               cause == Cause::kernel || cause == Cause::idle ? words_for(cause)
                                                              : text_of("{}: {}", name_of(cause), words_for(cause))});
    for (const auto* each : details)
      table.add({"", "",
                 text_of("  {:>9}  {}", duration_text(cause == Cause::kernel ? each->total_ns : each->exposed_ns),
                         detail_of(*each))});
  }
  return table.to_text();
}

std::string no_steps_line(const Timeline& timeline) {
  return text_of("There are no steps: {}.\n", printable(timeline.no_steps.value_or("")));
}

std::string phases_table(const Timeline& timeline) {
  Table table({">Steps", ">Each takes", "Kind of step"});
  for (const auto& phase : timeline.phases)
    table.add({count_text(phase.count), duration_text(phase.step_ns), phase.name});
  return table.to_text();
}

std::string phases_text(const Timeline& timeline) {
  if (!timeline.steps) return no_steps_line(timeline);
  auto text = phases_table(timeline);
  for (const auto& phase : timeline.phases)
    text += text_of("\nOne {}:\n{}", phase.is_marked ? phase.name + " step" : phase.name,
                    parts_table(phase.time ? *phase.time : *timeline.steps));
  return text;
}

std::string breakdown_text(const Timeline& timeline) {
  const auto& time = timeline.steps ? *timeline.steps : timeline.whole;
  auto text = timeline.steps ? text_of("One step takes {} (deviation {}).\n{}.\n", duration_text(time.parts.total()),
                                       duration_text(timeline.steps->step_deviation_ns), timeline.steps->describe())
                             : no_steps_line(timeline) + "The whole recording counts.\n";
  if (timeline.phases.size() > 1)
    text = text_of("There are {} kinds of step; --by phase shows each.\n{}\nTheir mean takes {}.\n{}.\n",
                   timeline.phases.size(), phases_table(timeline), duration_text(time.parts.total()),
                   or_none(timeline.steps).describe());
  if (timeline.devices.size() > 1) text += "The figures are means over the devices that did the work.\n";
  text += parts_table(time);
  const auto advice = advice_on_idle_time(timeline);
  return advice.empty() || time.parts.idle() < time.parts.total() / 50
             ? text
             : text_of("{}The GPU was idle. {}\n", text, advice);
}

const char* standing_of(const Steps& steps, std::size_t step) { return steps.counts(step) ? "steady" : "left out"; }

std::string steps_table(const Timeline& timeline, std::size_t top) {
  if (!timeline.steps) return no_steps_line(timeline);
  Table table({">Step", ">Time on the GPU", "Counts as"});
  const auto shown = first_of(timeline.steps->times, top == 0 ? SIZE_MAX : top);
  for (const auto& each : shown)
    table.add({std::to_string(each.step + 1), duration_text(each.length_ns), standing_of(*timeline.steps, each.step)});
  return table.to_text() +
         (shown.size() < timeline.steps->count
              ? text_of("These are {} of {} steps.\n", shown.size(), timeline.steps->count)
              : "") +
         "\n" + breakdown_text(timeline);
}

struct ClassRow {
  std::string_view name;
  double calls = 0;
  double total_ns = 0;
  double step_calls = 0;
  double step_ns = 0;
  std::string_view largest{};
};

std::vector<ClassRow> class_rows(const Summary& summary) {
  std::vector<ClassRow> rows;
  for (const auto& kernel : summary.kernels) {
    const auto name = class_of_kernel(kernel.name);
    const auto known = std::ranges::find(rows, name, &ClassRow::name);
    auto& row = known != rows.end() ? *known : rows.emplace_back(ClassRow{.name = name, .largest = kernel.name});
    row.calls += kernel.calls ? static_cast<double>(*kernel.calls) : NAN;
    row.total_ns += kernel.total_ns ? static_cast<double>(*kernel.total_ns) : NAN;
    row.step_calls += kernel.step_calls;
    row.step_ns += kernel.step_ns;
  }
  if (summary.is_timed()) std::ranges::stable_sort(rows, std::greater(), &ClassRow::total_ns);
  return rows;
}

std::string classes_table(const Summary& summary) {
  const bool has_steps = summary.timeline && summary.timeline->steps;
  const auto per_step = [&](double value) { return has_steps ? value : NAN; };
  Table table({"Class", ">Calls", ">Total", ">Share", ">Calls a step", ">Time a step", "Largest kernel"});
  for (const auto& row : class_rows(summary)) {
    table.add({std::string(row.name), count_text(row.calls), duration_text(row.total_ns),
               share_text(row.total_ns / static_cast<double>(summary.gpu_time_ns.value_or(0))),
               figure_text(per_step(row.step_calls)), duration_text(per_step(row.step_ns)),
               short_kernel_name(row.largest, 40)});
  }
  return table.empty() ? "No kernel records.\n" : table.to_text();
}

}  // namespace

std::string timeline_view_as_table(const Summary& summary, TimelineView view, std::size_t top) {
  if (view == TimelineView::kernel_class) return classes_table(summary);
  if (!summary.timeline) return no_timeline;
  if (view == TimelineView::phase) return phases_text(*summary.timeline);
  if (view == TimelineView::step) return steps_table(*summary.timeline, top);
  return devices_table(*summary.timeline, top) + "\n" + breakdown_text(*summary.timeline);
}

std::string timeline_view_as_csv(const Summary& summary, TimelineView view) {
  const auto& timeline = or_none(summary.timeline);
  std::string text;
  if (view == TimelineView::kernel_class) {
    const auto known = [](double value) { return std::isnan(value) ? Value() : Value(std::llround(value)); };
    for (const auto& row : class_rows(summary))
      text +=
          csv_row({std::string(row.name), known(row.calls), known(row.total_ns),
                   timeline.steps ? Value(row.step_calls) : Value(), timeline.steps ? Value(row.step_ns) : Value()});
    return "class,calls,total_ns,step_calls,step_ns\n" + text;
  }
  if (view == TimelineView::phase) {
    for (const auto& phase : timeline.phases) text += csv_row({phase.name, phase.count, phase.step_ns});
    return "name,count,step_ns\n" + text;
  }
  if (view == TimelineView::step) {
    const auto& steps = or_none(timeline.steps);
    for (const auto& each : steps.times)
      text += csv_row({each.step + 1, each.length_ns, standing_of(steps, each.step)});
    return "step,step_ns,counts_as\n" + text;
  }
  for (const auto& each : timeline.devices) {
    const auto& parts = each.parts;
    text += csv_row({each.host, each.rank, each.device, parts.total(), parts[Cause::kernel],
                     parts[Cause::communication], parts[Cause::copy], parts.idle(), parts[Cause::sync],
                     parts[Cause::launch], parts[Cause::host], parts[Cause::idle]});
  }
  return "host,rank,device,span_ns,compute_ns,exposed_comm_ns,exposed_memory_ns,idle_ns,idle_sync_ns,idle_launch_ns,"
         "idle_host_ns,idle_unknown_ns\n" +
         text;
}

}  // namespace aorta
