#include <aorta/collector.h>

#include "core/cli/command.hpp"
#include "core/measure/counters/definitions.hpp"
#include "support/json.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

void list_architectures(bool as_json) {
  Value::Array entries;
  Table table({"Architecture", ">Metrics", ">Sets"});
  for (const auto& name : defined_architectures()) {
    const auto& definitions = require_definitions(name);
    entries.emplace_back(Value::Object{{"name", name}, {"sets", definitions.set_names()}});
    table.add({name, std::to_string(definitions.metrics.size()), std::to_string(definitions.set_names().size())});
  }
  print(as_json ? to_json(Value::Object{{"schema_version", 1}, {"architectures", entries}}) + "\n"
                : table.to_text() + "\nList the metrics of one with: aorta metrics ARCHITECTURE\n");
}

std::string sets_text(const Definitions& definitions) {
  Table table({"Set", "Block", ">Metrics"});
  for (const auto& set : definitions.set_names()) {
    const auto block = std::ranges::find(definitions.blocks, set, &Named<std::string>::value);
    table.add({set, block != definitions.blocks.end() ? block->name : "",
               std::to_string(definitions.metrics_of_block(set).size())});
  }
  return table.to_text();
}

void list_metrics(const Definitions& definitions, const Arguments& arguments, bool as_json) {
  const bool by_set = arguments.has("set");
  if (by_set && arguments.has("block")) throw UsageError("give --set or --block, not both");
  const auto set = arguments.value(by_set ? "set" : "block");
  Strings counters;
  for (const auto& list : set ? definitions.select_counters(by_set ? AORTA_SELECT_SET : AORTA_SELECT_BLOCK, *set)
                              : std::vector<Strings>()) {
    for (const auto& counter : list) append_unique(counters, counter);
  }
  const auto chosen = set ? definitions.metrics_of_block(*set) : std::vector<const MetricDefinition*>();
  Value::Array entries;
  Table table({"Metric", "Unit", set ? "Meaning" : "Table"});
  for (const auto& metric : definitions.metrics) {
    if (set && !contains(chosen, &metric)) continue;
    entries.emplace_back(Value::Object{{"id", metric.id},
                                       {"title", metric.title},
                                       {"description", metric.description},
                                       {"unit", metric.unit},
                                       {"better", metric.better},
                                       {"sets", metric.sets},
                                       {"counters", metric.formula.counters}});
    table.add({metric.id, metric.unit, set ? metric.description : metric.table});
  }
  if (as_json) {
    Value document =
        Value::Object{{"schema_version", 1}, {"architecture", definitions.architecture}, {"metrics", entries}};
    if (set) document.set("counters", counters);
    return print(to_json(document) + "\n");
  }
  if (!table.empty()) print(table.to_text());
  if (set) return print_line(printable(text_of("Counters: {}", join(counters, " "))));
  print(text_of("\n{}\nWhat each metric means: aorta metrics {} --set SET\n", sets_text(definitions),
                printable(definitions.architecture)));
}

int run_metrics_command(const Arguments& arguments) {
  const bool as_json = arguments.choice("format", {"table", "json"}) == "json";
  if (!arguments.words.empty()) {
    list_metrics(require_definitions(arguments.words.front()), arguments, as_json);
  } else if (arguments.has("set") || arguments.has("block")) {
    throw UsageError((arguments.has("set") ? "--set" : "--block") + std::string(" needs an architecture: ") +
                     join(defined_architectures(), ", "));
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
            {"block", "BLOCK", "Likewise for a section or table by its number (17, 17.2), or a hardware block (TCC)"},
            {"format", "table|json", "How to print it; default table"}}},
          {"aorta metrics", "aorta metrics gfx942 --set mem_thruput"},
          run_metrics_command};
}

}  // namespace aorta
