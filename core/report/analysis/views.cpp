#include "core/report/analysis/views.hpp"

#include "core/measure/ranks.hpp"
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/json.hpp"
#include "support/kernel_labels.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

struct ViewColumn {
  const char* key;
  const char* heading;
  std::string (*show)(const Value&);
};

struct View {
  const char* list_key;
  const char* noun;
  std::vector<ViewColumn> columns;
};

std::string plain_text(const Value& value) {
  if (value.is_number()) return to_json(value);
  return value.text().empty() ? no_figure : value.text();
}

std::string name_text(const Value& value) { return short_kernel_name(value.text(), 70); }

View find_view(const std::string& name) {
  const std::vector<ViewColumn> tally{
      {"calls", ">Calls", count_text}, {"total_ns", ">Total", duration_text}, {"share", ">Share", share_text}};
  const auto with_tally = [&](std::vector<ViewColumn> before, const std::vector<ViewColumn>& after) {
    before.insert(before.end(), tally.begin(), tally.end());
    before.insert(before.end(), after.begin(), after.end());
    return before;
  };
  const auto series = [&](const char* heading) {
    return with_tally({}, {{"mean_ns", ">Mean", duration_text},
                           {"median_ns", ">Median", duration_text},
                           {"p99_ns", ">p99", duration_text},
                           {"min_ns", ">Min", duration_text},
                           {"max_ns", ">Max", duration_text},
                           {"name", heading, name_text}});
  };
  if (name == "device") {
    return {
        "devices", "device",
        with_tally({{"host", "Host", plain_text}, {"device", ">Device", plain_text}}, {{"name", "Name", plain_text}})};
  }
  if (name == "process") {
    return {"processes", "process",
            with_tally({{"host", "Host", plain_text},
                        {"pid", ">PID", plain_text},
                        {"rank", ">Rank", plain_text},
                        {"device", ">Device", plain_text}},
                       {})};
  }
  if (name == "rank") {
    return {"ranks",
            "rank",
            {{"rank", ">Rank", plain_text},
             {"host", "Host", plain_text},
             {"calls", ">Calls", count_text},
             {"total_ns", ">Total", duration_text},
             {"compute_ns", ">Compute", duration_text},
             {"collective_ns", ">Collective", duration_text},
             {"collective_share", ">Collective share", share_text}}};
  }
  if (name == "api") return {"api_calls", "API call", series("API call")};
  if (name == "marker") return {"markers", "marker", series("Marker range")};
  if (name != "copy") return {"kernels", "kernel", series("Kernel")};
  auto columns = series("Copy");
  columns.insert(columns.end() - 1, {"bytes", ">Bytes", count_text});
  return {"copies", "copy", columns};
}

std::size_t rows_shown(const Value& list, std::size_t top) {
  return top == 0 ? list.items().size() : std::min(top, list.items().size());
}

Strings views_with_rows(const Value& summary) {
  Strings names;
  for (const auto& name : view_names()) {
    if (!summary[find_view(name).list_key].items().empty()) names.push_back(name);
  }
  return names;
}

std::string balance_lines(const Value& balance, bool with_kernels) {
  if (balance.is_null() || (!with_kernels && balance["rank_count"].integer() == 1)) return "";
  Table table({">Calls", ">Total", ">Other ranks", ">Excess", "The straggler's kernels"});
  for (const auto& kernel : balance["straggler_kernels"].items()) {
    table.add({count_text(kernel["calls"]), duration_text(kernel["total_ns"]), duration_text(kernel["others_ns"]),
               signed_duration_text(kernel["excess_ns"]), name_text(kernel["name"])});
  }
  return text_of("\n{}\n{}", printable(describe_balance(balance)),
                 with_kernels && !table.empty() ? "\n" + table.to_text() : "");
}

std::string device_label(const Value& device) {
  return text_of("{}{}{}", device["host"].text(), device["host"].text().empty() ? "" : ":", device["device"].integer());
}

}  // namespace

const Strings& view_names() {
  static const Strings names{"kernel", "device", "process", "rank", "api", "copy", "marker"};
  return names;
}

std::string default_view(const Value& summary) {
  const auto names = views_with_rows(summary);
  return names.empty() || summary["kernels_before_filter"].integer() > 0 ? "kernel" : names.front();
}

std::string view_as_table(const Value& summary, const std::string& view, std::size_t top) {
  const auto [list_key, noun, columns] = find_view(view);
  const auto& list = summary[list_key];
  if (list.items().empty()) {
    const auto others = views_with_rows(summary);
    return text_of("No {} records.{}\n", noun, others.empty() ? "" : text_of(" Try --by {}.", join(others, ", ")));
  }
  Strings headings;
  for (const auto& column : columns) headings.emplace_back(column.heading);
  Table table(headings);
  const auto count = rows_shown(list, top);
  const KernelLabels labels(list, count, 70);
  for (std::size_t at = 0; at < count; ++at) {
    Strings row;
    for (const auto& column : columns) {
      const auto& value = list.at(at)[column.key];
      row.push_back(column.show == name_text ? labels.of(value) : column.show(value));
    }
    table.add(std::move(row));
  }
  auto text = table.to_text();
  if (count < list.items().size())
    text += text_of("... and {} more (--top 0 shows all)\n", list.items().size() - count);
  if (std::ranges::any_of(list.items(), [](const Value& row) { return row["quantiles_approximate"].boolean(); })) {
    text += "Medians and p99 are within 1%; every other figure is exact.\n";
  }
  if (!contains(Strings{"kernel", "device", "process", "rank"}, view)) return text;
  if (view == "rank" || !is_lone_rank_zero(summary["ranks"]))
    text += balance_lines(summary["rank_balance"], view == "rank");
  return text_of("{} {} of {}, {} of GPU time\n\n{}", count_text(summary["dispatch_count"]),
                 summary["dispatch_count"].integer() == 1 ? "dispatch" : "dispatches",
                 count_of(summary["kernels"].items().size(), "kernel"),
                 summary["gpu_time_ns"].is_null() ? "no record" : duration_text(summary["gpu_time_ns"]), text);
}

std::string view_as_csv(const Value& summary, const std::string& view, std::size_t top) {
  auto [list_key, noun, columns] = find_view(view);
  std::ranges::stable_partition(columns, [](const ViewColumn& column) { return column.show == name_text; });
  Strings fields;
  for (const auto& column : columns) fields.emplace_back(column.key);
  auto text = join(fields, ",") + "\n";
  const auto& list = summary[list_key];
  for (std::size_t at = 0; at < rows_shown(list, top); ++at) {
    fields.clear();
    for (const auto& column : columns) {
      const auto& value = list.at(at)[column.key];
      fields.push_back(value.is_number() ? to_json(value) : csv_text(value.text()));
    }
    text.append(join(fields, ",")).append("\n");
  }
  return text;
}

std::string occupancy_as_table(const Value& summary) {
  Table devices({"Device", ">Span", ">Busy", ">Busy share", ">Idle", ">Overlapped"});
  Table gaps({"Device", ">Gap", ">At", "After", "Before"});
  for (const auto& device : summary["devices"].items()) {
    const auto& use = device["occupancy"];
    if (use.is_null()) continue;
    devices.add({device_label(device), duration_text(use["span_ns"]), duration_text(use["busy_ns"]),
                 share_text(use["busy_ns"].number() / std::max(1.0, use["span_ns"].number())),
                 duration_text(use["idle_ns"]), duration_text(use["overlapped_ns"])});
    for (const auto& gap : use["longest_gaps"].items()) {
      gaps.add({device_label(device), duration_text(gap["length_ns"]), duration_text(gap["start_ns"]),
                short_kernel_name(gap["after"].text(), 40), short_kernel_name(gap["before"].text(), 40)});
    }
  }
  if (devices.empty()) return "Busy and idle time need each kernel's start, end and device, which these files lack.\n";
  return devices.to_text() + (gaps.empty() ? "" : "\nLongest gaps:\n" + gaps.to_text());
}

}  // namespace aorta
