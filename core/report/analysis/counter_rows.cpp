#include "core/report/analysis/counter_rows.hpp"

#include "support/text.hpp"

namespace aorta {
namespace {

void add_metric_rows(const Value& owner, const Value& summary, Value::Array& rows) {
  for (const auto& [id, metric] : owner["metrics"].members()) {
    rows.emplace_back(Value::Object{{"kernel", owner["name"]},
                                    {"table", summary["metrics"][id]["table"]},
                                    {"metric", id},
                                    {"value", metric["value"]},
                                    {"unit", metric["unit"]},
                                    {"peak", metric["peak"]},
                                    {"impossible", metric["impossible"].boolean()}});
  }
}

void add_counter_rows(const Value& owner, Value::Array& rows) {
  for (const auto& [name, counter] : owner["counters"].members()) {
    rows.emplace_back(Value::Object{
        {"kernel", owner["name"]}, {"counter", name}, {"total", counter["total"]}, {"mean", counter["mean"]}});
  }
}

void add_roofline_rows(const Value& owner, Value::Array& rows) {
  const auto& point = owner["roofline"];
  for (const auto& [name, level] : point["levels"].members()) {
    auto& row = rows.emplace_back(Value::Object{{"kernel", owner["name"]}});
    if (!owner["launch"].is_null()) row.merge({{"launch", owner["launch"]}, {"device", owner["device"]}});
    row.merge(
        {{"total_ns", owner["total_ns"]}, {"flops", point["flops"]}, {"gflops", point["gflops"]}, {"level", name}});
    for (const char* key : {"bytes", "intensity", "attainable_gflops", "bound"}) row.set(key, level[key]);
  }
}

Value::Array rows_with_keys(const Value& list, const Strings& keys) {
  Value::Array rows;
  for (const auto& entry : list.items()) {
    auto& row = rows.emplace_back();
    for (const auto& key : keys) row.set(key, entry[key]);
  }
  return rows;
}

}  // namespace

Value::Array counter_view_rows(const Value& summary, const std::string& view) {
  if (view == "operator") {
    return rows_with_keys(summary["operators"], {"path", "name", "depth", "source", "calls", "total_ns", "share",
                                                 "mean_ns", "min_ns", "max_ns"});
  }
  if (view == "instruction")
    return rows_with_keys(summary["instructions"], {"name", "instruction", "source", "offset", "samples", "share"});
  Value::Array rows;
  const auto add_rows = [&](const Value& owner) {
    if (view == "metric") return add_metric_rows(owner, summary, rows);
    if (view == "counter") return add_counter_rows(owner, rows);
    add_roofline_rows(owner, rows);
  };
  add_rows(summary);
  std::ranges::for_each(summary[view == "dispatch" ? "dispatches" : "kernels"].items(), add_rows);
  return rows;
}

}  // namespace aorta
