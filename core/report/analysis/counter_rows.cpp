#include "core/report/analysis/counter_rows.hpp"

#include "core/report/analysis/memory_chart.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

std::string with_header(const char* header, const std::string& rows) {
  return rows.empty() ? "" : header + ("\n" + rows);
}

std::string metrics_csv(const Summary& summary) {
  std::string rows;
  const auto add = [&](const Value& kernel, const auto& metrics) {
    for (const auto& [id, metric] : or_none(metrics)) {
      const auto* described = summary.profile.metric(id);
      rows += csv_row({kernel, described != nullptr ? described->table : "", id, metric.value, metric.unit, metric.peak,
                       metric.impossible});
    }
  };
  add({}, summary.profile.metrics);
  for (const auto& kernel : summary.kernels) add(kernel.name, kernel.metrics);
  return with_header("kernel,table,metric,value,unit,peak,impossible", rows);
}

std::string counters_csv(const Summary& summary) {
  std::string rows;
  const auto add = [&](const Value& kernel, const auto& counters) {
    for (const auto& [name, counter] : or_none(counters)) rows += csv_row({kernel, name, counter.total, counter.mean});
  };
  add({}, summary.profile.counters);
  for (const auto& kernel : summary.kernels) add(kernel.name, kernel.counters);
  return with_header("kernel,counter,total,mean", rows);
}

std::string roofline_rows(const Value::Array& owner, const RooflinePoint& point) {
  std::string rows;
  for (const auto& [name, level] : point.levels) {
    auto row = owner;
    row.insert(row.end(),
               {point.flops, point.gflops, name, level.bytes, level.intensity, level.attainable_gflops, level.bound});
    rows += csv_row(row);
  }
  return rows;
}

}  // namespace

std::string counter_view_as_csv(const Summary& summary, CounterView view) {
  std::string rows;
  switch (view) {
    case CounterView::metric: return metrics_csv(summary);
    case CounterView::memory: return memory_chart_csv(summary.profile);
    case CounterView::counter: return counters_csv(summary);
    case CounterView::roofline:
      for (const auto& each : summary.kernels)
        rows += roofline_rows({each.name, each.total_ns}, or_none(each.roofline));
      return with_header("kernel,total_ns,flops,gflops,level,bytes,intensity,attainable_gflops,bound", rows);
    case CounterView::dispatch:
      for (const auto& each : or_none(summary.dispatches))
        rows += roofline_rows({each.name, each.launch, each.device, each.total_ns}, or_none(each.roofline));
      return with_header("kernel,launch,device,total_ns,flops,gflops,level,bytes,intensity,attainable_gflops,bound",
                         rows);
    case CounterView::operators:
      for (const auto& each : or_none(summary.profile.operators))
        rows += csv_row({each.path, each.name, each.depth, each.source, each.calls, each.total_ns, each.share,
                         each.mean_ns, each.min_ns, each.max_ns});
      return with_header("path,name,depth,source,calls,total_ns,share,mean_ns,min_ns,max_ns", rows);
    case CounterView::instruction: break;
  }
  for (const auto& each : or_none(summary.profile.instructions))
    rows += csv_row({each.name, each.instruction, each.source, each.offset, each.samples, each.share});
  return with_header("name,instruction,source,offset,samples,share", rows);
}

}  // namespace aorta
