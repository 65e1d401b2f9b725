#include "core/cli/analysis_output.hpp"

#include "core/judge/judge.hpp"
#include "core/report/analysis/counter_rows.hpp"
#include "core/report/analysis/counter_views.hpp"
#include "core/report/analysis/timeline_views.hpp"
#include "core/report/analysis/views.hpp"
#include "core/report/document.hpp"
#include "core/store/windows.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

std::string scalars_text(const Summary& summary) {
  std::string text;
  for (const auto& scalar : summary.scalars)
    text += printable(text_of("{} = {} {}", scalar.name, scalar.value, scalar.unit)) + "\n";
  return text;
}

std::string chosen_view(const Arguments& arguments) {
  if (arguments.has("block") && arguments.value("by").value_or("metric") != "metric")
    throw UsageError("--block chooses among the metrics, so it goes with no other --by");
  if (arguments.has("block")) return "metric";
  if (!arguments.has("by") && arguments.has("window")) return name_of(TimelineView::timeline);
  if (!arguments.has("by")) return arguments.has("operators") || arguments.has("operator") ? "operator" : "";
  Strings names;
  std::ranges::copy(names_of(View::kernel), std::back_inserter(names));
  std::ranges::copy(names_of(TimelineView::timeline), std::back_inserter(names));
  std::ranges::copy(names_of(CounterView::metric), std::back_inserter(names));
  return arguments.choice("by", names);
}

}  // namespace

Flags analysis_output_flags() {
  return {{"format", "table|json|csv", "How to print it; default table"},
          {"by", "VIEW",
           "kernel (the default), timeline, step, phase, module, source, shape, class, device, process, rank, api, "
           "copy, marker, collective, "
           "operator; with counters also metric, memory, counter, "
           "roofline, dispatch; with samples instruction"},
          {"block", "BLOCK,...",
           "Show only these metrics: sections and tables by number (3, 17.2), sets, or hardware blocks (TCC)", true},
          {"top", "N", "Rows to show; default 30 in a table, and 0 means all"},
          {"busy", nullptr, "Add busy, idle and overlapped time per device, and the longest gaps"}};
}

AnalysisOutput::AnalysisOutput(const Arguments& arguments)
    : arguments_(arguments),
      format_(arguments.choice("format", {"table", "json", "csv"})),
      view_(chosen_view(arguments)),
      blocks_(split(join(arguments.values("block"), ","), ", ")),
      top_(Node::from_value(arguments.value("top").value_or(format_ == "table" ? "30" : "0"), "--top").as_integer(0)) {}

std::string AnalysisOutput::text_of_view(const Summary& summary) const {
  const bool is_csv = format_ == "csv";
  if (!blocks_.empty() && !is_csv) return blocks_as_table(summary, blocks_, top_);
  if (const auto view = enum_named<CounterView>(view_)) {
    auto text = is_csv ? counter_view_as_csv(summary, *view) : counter_view_as_table(summary, *view, top_);
    // The table says why there are no rows.
    if (text.empty()) show_message(std::string(trim(counter_view_as_table(summary, *view, top_))));
    return text;
  }
  if (const auto view = enum_named<TimelineView>(view_))
    return is_csv ? timeline_view_as_csv(summary, *view) : timeline_view_as_table(summary, *view, top_);
  const auto view = enum_named<View>(view_).value_or(default_view(summary));
  if (is_csv) return view_as_csv(summary, view, top_);
  return view_as_table(summary, view, top_) + scalars_text(summary) + (view_.empty() ? counter_digest(summary) : "");
}

int AnalysisOutput::show(Analysis analysis, PluginContext& context) const {
  if (!blocks_.empty()) keep_metrics_of_blocks(analysis.summary, blocks_);
  for (const auto& warning : analysis.warnings) show_warning(warning);
  print(format_ == "json" ? to_json(analysis) + "\n" : text_of_view(analysis.summary));
  if (format_ == "table" && arguments_.has("busy")) print("\n" + occupancy_as_table(analysis.summary));
  if (!arguments_.has("report")) return exit_ok;
  auto run = run_of_analysis(analysis, abbreviate(join(arguments_.words, " "), 100));
  settle_windows(run);
  const auto judgement = judge_run(run);
  return write_requested_reports(arguments_, context, run, build_results(run, judgement)) ? exit_ok : exit_error;
}

}  // namespace aorta
