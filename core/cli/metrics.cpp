#include <aorta/collector.h>

#include "core/cli/command.hpp"
#include "core/measure/counters/definitions.hpp"
#include "support/json.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

void list_architectures(bool as_json) {
  Value::Array entries;
  Table table({"Architecture", ">Metrics", "Sets"});
  for (const auto& name : defined_architectures()) {
    const auto& definitions = require_definitions(name);
    entries.emplace_back(Value::Object{{"name", name}, {"sets", definitions.set_names()}});
    table.add({name, std::to_string(definitions.metrics.size()), join(definitions.set_names(), ", ")});
  }
  print(as_json ? to_json(Value::Object{{"schema_version", 1}, {"architectures", entries}}) + "\n"
                : table.to_text() + "\nList the metrics of one with: aorta metrics ARCHITECTURE\n");
}

void list_metrics(const Definitions& definitions, const std::optional<std::string>& set, bool as_json) {
  Strings counters;
  for (const auto& list : set ? definitions.select_counters(AORTA_SELECT_SET, *set) : std::vector<Strings>()) {
    for (const auto& counter : list) append_unique(counters, counter);
  }
  Value::Array entries;
  Table table({"Metric", "Unit", "Sets"});
  for (const auto& metric : definitions.metrics) {
    if (set && !contains(metric.sets, lower(*set))) continue;
    entries.emplace_back(Value::Object{{"id", metric.id},
                                       {"title", metric.title},
                                       {"unit", metric.unit},
                                       {"better", metric.better},
                                       {"sets", metric.sets},
                                       {"counters", metric.formula.counters}});
    table.add({metric.id, metric.unit, join(metric.sets, ", ")});
  }
  if (as_json) {
    Value document =
        Value::Object{{"schema_version", 1}, {"architecture", definitions.architecture}, {"metrics", entries}};
    if (set) document.set("counters", counters);
    return print(to_json(document) + "\n");
  }
  if (!table.empty()) print(table.to_text());
  if (set) print_line(printable(text_of("Counters: {}", join(counters, " "))));
}

int run_metrics_command(const Arguments& arguments) {
  const bool as_json = arguments.choice("format", {"table", "json"}) == "json";
  if (!arguments.words.empty()) {
    list_metrics(require_definitions(arguments.words.front()), arguments.value("set"), as_json);
  } else if (arguments.has("set")) {
    throw UsageError("--set needs an architecture: " + join(defined_architectures(), ", "));
  } else {
    list_architectures(as_json);
  }
  return exit_ok;
}

}  // namespace

Command metrics_command() {
  return {"metrics",
          "[ARCHITECTURE]",
          0,
          1,
          "List the metrics and sets that hardware counters give; needs no GPU",
          {{{"set", "NAME", "List only this set, and the counters that it needs"},
            {"format", "table|json", "How to print it; default table"}}},
          {"aorta metrics", "aorta metrics gfx942 --set mem_thruput"},
          run_metrics_command};
}

}  // namespace aorta
