#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schemas/results/profile.hpp"
#include "support/expression.hpp"
#include "support/text.hpp"

namespace aorta {

// An expression over counters that have been summed over dispatches, and over the device's values.
struct Formula {
  Expression expression;
  Strings counters{};  // all that it needs, through the terms that it names
  bool needs_time = false;
  Strings optional_counters{};  // those of them that count as 0 where no dispatch has them
};

struct MetricDefinition {
  std::string id;
  std::string title;
  Formula formula;
  std::optional<Formula> peak{};
  std::optional<Formula> limit{};  // what no true value passes; the peak unless given
  std::string unit{};
  Direction better = Direction::neither;
  std::string table{};
  Strings sets{};
  bool is_cause = false;        // a change in it can explain a change in time
  bool is_per_channel = false;  // its counters of the L2 cache end in [], and stand for each channel in turn
  std::string description{};
  std::string resource{};  // what limits a kernel that brings this near its peak
};

struct RooflineDefinition {
  Formula flops;
  std::optional<Formula> matrix_flops{};
  std::vector<std::pair<std::string, Formula>> bytes{};  // by memory level, the farthest first
};

// The derived metrics of one architecture. definitions/cdna.toml describes the files that they come from.
struct Definitions {
  std::string architecture;
  std::map<std::string, Expression> terms{};
  std::map<std::string, std::string> aliases{};  // of counters
  NamedList<std::string> blocks{};
  std::vector<MemoryStage> memory{};
  std::vector<MetricDefinition> metrics{};
  std::optional<RooflineDefinition> roofline{};
  std::vector<std::pair<Formula, std::string>> cautions{};

  Strings set_names() const;
  // The sets that a section or table of rocprof-compute's report stands for, such as 17 or 17.2. Or else the name
  // itself.
  Strings sets_of_block(const std::string& block) const;
  // By a number, a set or a hardware block. Throws if the name is none of them.
  std::vector<const MetricDefinition*> metrics_of_block(const std::string& block) const;
  // The counters of each metric that `name` selects. `select` is an AORTA_SELECT_ constant. Throws if it selects none.
  std::vector<Strings> select_counters(std::uint32_t select, const std::string& name) const;
};

// By the name of a GPU's architecture, or of a file of definitions. Null if there are none. Throws for a bad file.
const Definitions* find_definitions(const std::string& architecture);
const Definitions& require_definitions(const std::string& architecture);

// The files that apply to some architecture, without their suffix.
Strings defined_architectures();

// "L2 Cache Hit Rate" gives l2_cache_hit_rate.
std::string metric_id_of(std::string_view title);

// Counters have a capital, a dot or a double underscore; device values have none.
bool is_counter_name(std::string_view name);

}  // namespace aorta
