#include "core/report/analysis/views.hpp"

#include "core/measure/ranks.hpp"
#include "core/report/words/findings.hpp"
#include "schemas/gpu/kernel_labels.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/json.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

struct ViewColumn {
  const char* key;
  const char* heading;                                   // null if only CSV has it
  std::string (*show)(std::optional<double>) = nullptr;  // else it is shown as it is
};

// The rows of a view that are to be shown.
struct Listing {
  const char* noun;
  std::vector<ViewColumn> columns;
  std::vector<Value::Array> rows;
  std::size_t all_rows = 0;
  bool ends_in_name = false;  // of a kernel or the like, which a table shortens and CSV puts first
  bool is_approximate = false;
};

constexpr ViewColumn host_column{"host", "Host"};
constexpr ViewColumn rank_column{"rank", ">Rank"};
constexpr ViewColumn device_column{"device", ">Device"};
constexpr ViewColumn calls_column{"calls", ">Calls", count_text};
constexpr ViewColumn total_column{"total_ns", ">Total", duration_text};
constexpr ViewColumn share_column{"share", ">Share", share_text};
constexpr ViewColumn gpu_column{"total_ns", ">GPU", duration_text};
constexpr ViewColumn host_time_column{"host_ns", ">Host", duration_text};
constexpr ViewColumn launches_column{"launches", ">Launches", count_text};
constexpr ViewColumn bytes_column{"bytes", ">Bytes", count_text};

template <typename Row, typename Values>
Listing list_rows(const char* noun, const std::vector<ViewColumn>& columns, const std::vector<Row>& rows,
                  std::size_t top, const Values& values) {
  Listing listing{.noun = noun, .columns = columns, .all_rows = rows.size()};
  for (const auto& row : first_of(rows, top == 0 ? rows.size() : top)) listing.rows.push_back(values(row));
  return listing;
}

template <typename Row>
Listing list_series(const char* noun, const char* heading, const std::vector<Row>& rows, std::size_t top,
                    bool with_bytes = false) {
  std::vector<ViewColumn> columns{calls_column,
                                  total_column,
                                  share_column,
                                  {"mean_ns", ">Mean", duration_text},
                                  {"median_ns", ">Median", duration_text},
                                  {"p99_ns", ">p99", duration_text},
                                  {"min_ns", ">Min", duration_text},
                                  {"max_ns", ">Max", duration_text}};
  if (with_bytes)
    columns.insert(columns.end(),
                   {bytes_column, {"gb_per_s", ">GB/s", figure_text}, {"pageable_bytes", ">Pageable", count_text}});
  columns.push_back({"name", heading});
  auto listing = list_rows(noun, columns, rows, top, [&](const SeriesRow& row) {
    Value::Array values{row.calls,     row.total_ns, row.share,  row.mean_ns,
                        row.median_ns, row.p99_ns,   row.min_ns, row.max_ns};
    const auto if_any = [](std::uint64_t bytes) { return bytes > 0 ? Value(bytes) : Value(); };
    if (with_bytes) {
      const auto rate = row.bytes > 0 && row.total_ns > 0
                            ? Value(static_cast<double>(row.bytes) / static_cast<double>(*row.total_ns))
                            : Value();
      values.insert(values.end(), {if_any(row.bytes), rate, if_any(row.pageable_bytes)});
    }
    values.emplace_back(row.name);
    return values;
  });
  listing.ends_in_name = true;
  listing.is_approximate = std::ranges::any_of(rows, &SeriesRow::quantiles_approximate);
  return listing;
}

Listing list_view(const Summary& summary, View view, std::size_t top) {
  switch (view) {
    case View::device:
      return list_rows("device",
                       {host_column, device_column, calls_column, total_column, share_column, {"name", "Name"}},
                       summary.devices, top, [](const DeviceRow& row) {
                         return Value::Array{row.host, row.device, row.calls, row.total_ns, row.share, row.name};
                       });
    case View::process:
      return list_rows(
          "process",
          {host_column, {"pid", ">PID"}, rank_column, device_column, calls_column, total_column, share_column},
          summary.processes, top, [](const ProcessRow& row) {
            return Value::Array{row.host, row.pid, row.rank, row.device, row.calls, row.total_ns, row.share};
          });
    case View::rank:
      return list_rows("rank",
                       {rank_column,
                        host_column,
                        calls_column,
                        total_column,
                        {"compute_ns", ">Compute", duration_text},
                        {"collective_ns", ">Collective", duration_text},
                        {"collective_share", ">Collective share", share_text}},
                       summary.ranks, top, [](const RankRow& row) {
                         return Value::Array{row.rank,       row.host,          row.calls,           row.total_ns,
                                             row.compute_ns, row.collective_ns, row.collective_share};
                       });
    case View::api: return list_series("API call", "API call", summary.api_calls, top);
    case View::copy: return list_series("copy", "Copy", summary.copies, top, true);
    case View::marker: return list_series("marker", "Marker range", summary.markers, top);
    case View::collective:
      return list_rows("collective",
                       {{"name", "Collective"},
                        {"group", "Group"},
                        {"group_size", ">Ranks"},
                        calls_column,
                        total_column,
                        bytes_column,
                        {"bus_gb_per_s", ">Bus GB/s", figure_text}},
                       summary.collectives, top, [](const CollectiveRow& row) {
                         return Value::Array{row.name,     row.group, row.group_size,     row.calls,
                                             row.total_ns, row.bytes, row.bus_bandwidth()};
                       });
    case View::module:
      return list_rows("module",
                       {gpu_column, host_time_column, launches_column, {"depth", nullptr}, {"name", "Module"}},
                       or_none(summary.modules), top, [](const ModuleRow& row) {
                         return Value::Array{row.total_ns, row.host_ns, row.launches, row.depth, row.name};
                       });
    case View::source:
      return list_rows(
          "source", {gpu_column, host_time_column, launches_column, {"source", "Source"}, {"chiefly", "Chiefly"}},
          or_none(summary.sources), top, [](const SourceRow& row) {
            return Value::Array{row.total_ns, row.host_ns, row.launches,
                                describe_source({row.file, row.line, !row.is_exact, row.function, row.through}),
                                row.chiefly};
          });
    case View::shape:
      return list_rows("shape",
                       {calls_column,
                        gpu_column,
                        host_time_column,
                        launches_column,
                        {"tflops", ">TFLOP/s", figure_text},
                        {"gb_per_s", ">GB/s", figure_text},
                        {"share_of_peak", ">Of peak", share_text},
                        {"name", "Operator"},
                        {"shapes", "Inputs"},
                        {"types", nullptr}},
                       or_none(summary.shapes), top, [](const ShapeRow& row) {
                         return Value::Array{row.calls,    row.total_ns,      row.host_ns, row.launches, row.tflops,
                                             row.gb_per_s, row.share_of_peak, row.name,    row.shapes,   row.types};
                       });
    case View::kernel: break;
  }
  return list_series("kernel", "Kernel", summary.kernels, top);
}

std::string plain_text(const Value& value) {
  if (value.is_number()) return to_json(value);
  return value.text().empty() ? no_figure : value.text();
}

std::string listing_table(const Listing& listing) {
  Strings headings;
  for (const auto& column : listing.columns) {
    if (column.heading != nullptr) headings.emplace_back(column.heading);
  }
  Strings names;
  for (const auto& row : listing.rows) names.push_back(row.back().text());
  const KernelLabels labels(names, 70);
  Table table(headings);
  for (const auto& values : listing.rows) {
    Strings row;
    std::size_t depth = 0;
    for (std::size_t at = 0; const auto& column : listing.columns) {
      const auto& value = values[at++];
      if (std::string_view(column.key) == "depth") depth = static_cast<std::size_t>(value.integer());
      if (column.heading != nullptr)
        row.push_back(column.show != nullptr ? column.show(value.maybe_number())
                                             : std::string(2 * depth, ' ') + abbreviate(plain_text(value), 90));
    }
    if (listing.ends_in_name) row.back() = labels.of(values.back().text());
    table.add(std::move(row));
  }
  auto text = table.to_text();
  if (listing.rows.size() < listing.all_rows)
    text += text_of("... and {} more (--top 0 shows all)\n", listing.all_rows - listing.rows.size());
  return text + (listing.is_approximate ? "Medians and p99 are within 1%; every other figure is exact.\n" : "");
}

Strings views_with_rows(const Summary& summary) {
  Strings names;
  for (const char* name : names_of(View::kernel)) {
    if (list_view(summary, enum_named<View>(name).value(), 1).all_rows > 0) names.emplace_back(name);
  }
  return names;
}

std::string balance_lines(const std::optional<RankBalance>& balance, bool with_kernels) {
  if (!balance || (!with_kernels && balance->rank_count == 1)) return "";
  Table table({">Calls", ">Total", ">Other ranks", ">Excess", "The straggler's kernels"});
  for (const auto& kernel : balance->straggler_kernels) {
    table.add({count_text(kernel.calls), duration_text(kernel.total_ns), duration_text(kernel.others_ns),
               signed_duration_text(kernel.excess_ns), short_kernel_name(kernel.name, 70)});
  }
  return text_of("\n{}\n{}", printable(describe_balance(*balance)),
                 with_kernels && !table.empty() ? "\n" + table.to_text() : "");
}

}  // namespace

View default_view(const Summary& summary) {
  const auto names = views_with_rows(summary);
  return names.empty() || summary.kernels_before_filter > 0 ? View::kernel : enum_named<View>(names.front()).value();
}

std::string view_as_table(const Summary& summary, View view, std::size_t top) {
  const auto listing = list_view(summary, view, top);
  if (listing.rows.empty() && view >= View::module) {
    return view == View::shape ? "These files have no operators with shapes. Record with --operators, or with "
                                 "torch.profiler's record_shapes=True.\n"
                               : "These files have no Python stacks. Record with --collect torch, or with "
                                 "torch.profiler's with_stack=True.\n";
  }
  if (listing.rows.empty()) {
    const auto others = views_with_rows(summary);
    return text_of("No {} records.{}\n", listing.noun,
                   others.empty() ? "" : text_of(" Try --by {}.", join(others, ", ")));
  }
  auto text = listing_table(listing);
  if (view >= View::module)
    return text + "These cover the whole recording. Host time includes waiting, and the profiler's own cost.\n";
  if (view >= View::api) return text;
  if (view == View::rank || !is_lone_rank_zero(summary.ranks))
    text += balance_lines(summary.rank_balance, view == View::rank);
  return text_of("{} {} of {}, {} of GPU time\n\n{}", count_text(summary.dispatch_count),
                 summary.dispatch_count == 1 ? "dispatch" : "dispatches", count_of(summary.kernels.size(), "kernel"),
                 summary.gpu_time_ns ? duration_text(summary.gpu_time_ns) : "no record", text);
}

std::string view_as_csv(const Summary& summary, View view, std::size_t top) {
  auto listing = list_view(summary, view, top);
  Value::Array keys;
  for (const auto& column : listing.columns) keys.emplace_back(column.key);
  listing.rows.insert(listing.rows.begin(), keys);
  std::string text;
  for (auto& row : listing.rows) {
    if (listing.ends_in_name) std::rotate(row.begin(), row.end() - 1, row.end());
    text += csv_row(row);
  }
  return text;
}

std::string occupancy_as_table(const Summary& summary) {
  Table devices({"Device", ">Span", ">Busy", ">Busy share", ">Idle", ">Overlapped"});
  Table gaps({"Device", ">Gap", ">At", "After", "Before"});
  for (const auto& device : summary.devices) {
    if (!device.occupancy) continue;
    const auto& use = *device.occupancy;
    const auto label = text_of("{}{}{}", device.host, device.host.empty() ? "" : ":", device.device);
    devices.add({label, duration_text(use.span_ns), duration_text(use.busy_ns),
                 share_text(static_cast<double>(use.busy_ns) / std::max(1.0, static_cast<double>(use.span_ns))),
                 duration_text(use.idle_ns), duration_text(use.overlapped_ns)});
    for (const auto& gap : use.longest_gaps)
      gaps.add({label, duration_text(gap.length_ns), duration_text(gap.start_ns), short_kernel_name(gap.after, 40),
                short_kernel_name(gap.before, 40)});
  }
  if (devices.empty()) return "Busy and idle time need each kernel's start, end and device, which these files lack.\n";
  return devices.to_text() + (gaps.empty() ? "" : "\nLongest gaps:\n" + gaps.to_text());
}

}  // namespace aorta
