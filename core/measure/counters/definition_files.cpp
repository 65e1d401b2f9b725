// Finds and reads the TOML files behind definitions.hpp.
#include <set>

#include "core/measure/counters/definitions.hpp"
#include "core/recipe/document.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/install.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

struct DefinitionFile {
  std::string name;
  Node root;
};

// The installed files first, so that a user's can replace what is in them.
const std::vector<DefinitionFile>& definition_files() {
  static const auto files = [] {
    auto folders = split(environment_value("AORTA_METRICS_PATH").value_or(""), ":");
    for (const auto& folder : folders) {
      if (!is_folder(folder)) fail("AORTA_METRICS_PATH names {}, which is not a folder", folder);
    }
    folders.push_back(installed_path("share/aorta/metrics"));
    std::ranges::reverse(folders);
    std::vector<DefinitionFile> found;
    for (const auto& folder : folders) {
      for (const auto& name : list_folder(folder)) {
        if (!lower(name).ends_with(".toml")) continue;
        found.push_back({name.substr(0, name.size() - 5), read_document(path_join(folder, name))});
        found.back().root.allow_keys(
            {"matches", "include", "define", "aliases", "blocks", "sets", "metric", "roofline", "caution", "memory"});
      }
    }
    return found;
  }();
  return files;
}

Expression expression_at(const Node& node) {
  const auto& text = node.as_text();
  try {
    return Expression(text);
  } catch (const Error& error) {
    node.reject(error.what());
  }
}

const std::vector<Node>& entries_under(const Node& root, const char* key, bool is_list) {
  static const std::vector<Node> none;
  const auto* node = root.find(key);
  return node == nullptr ? none : (is_list ? node->items() : node->members());
}

bool matches_whole(const Node& pattern, const std::string& architecture) {
  return Regex(text_of("^(?:{})$", pattern.as_regex().pattern())).found_in(architecture);
}

class DefinitionsBuilder {
 public:
  explicit DefinitionsBuilder(const std::string& architecture) : definitions_{architecture} {}

  void add(const DefinitionFile& file) {
    if (!added_.insert(&file).second) return;
    for (const auto& name : entries_under(file.root, "include", true)) {
      const auto included = std::ranges::find(definition_files(), name.as_text(), &DefinitionFile::name);
      if (included == definition_files().end()) name.reject(text_of("there is no file {}.toml", name.text));
      add(*included);
    }
    roots_.push_back(&file.root);
  }

  // Terms come first, because a later file may replace those that an earlier file's metrics use.
  std::optional<Definitions> build() {
    if (roots_.empty()) return std::nullopt;
    for (const auto* root : roots_) {
      for (const auto& term : entries_under(*root, "define", false)) {
        definitions_.terms.insert_or_assign(term.key, expression_at(term));
      }
      for (const auto& alias : entries_under(*root, "aliases", false))
        definitions_.aliases[alias.key] = alias.as_text();
      for (const auto& block : entries_under(*root, "blocks", false))
        entry_named(definitions_.blocks, block.key) = block.as_text();
    }
    for (const auto* root : roots_) {
      for (const auto& metric : entries_under(*root, "metric", true)) add_metric(metric);
    }
    for (const auto* root : roots_) {
      for (const auto& set : entries_under(*root, "sets", false)) {
        for (const auto& name : set.one_or_more()) add_to_set(name, lower(set.key));
      }
      if (root->find("memory") != nullptr) definitions_.memory.clear();
      for (const auto& stage : entries_under(*root, "memory", true)) add_memory_stage(stage);
      for (const auto& caution : entries_under(*root, "caution", true)) {
        caution.allow_keys({"when", "text"});
        definitions_.cautions.emplace_back(formula(caution.require("when")), caution.require("text").as_text());
      }
      if (const auto* roofline = root->find("roofline")) set_roofline(*roofline);
    }
    return std::move(definitions_);
  }

 private:
  void find_needs(const Expression& expression, const Node& source, int depth, int& budget, Formula& whole) const {
    for (const auto& reference : expression.references()) {
      const auto& name = reference.name;
      if (depth > 32 || --budget < 0)
        source.reject(text_of("the term '{}' is defined by itself, or nests too deeply", name));
      const auto term = definitions_.terms.find(name);
      if (term != definitions_.terms.end()) {
        find_needs(term->second, source, depth + 1, budget, whole);
      } else if (is_counter_name(name)) {
        append_unique(whole.counters, name);
      }
      whole.needs_time |= name == "duration_ns";
    }
  }

  Formula formula(const Node& node) const {
    Formula result{expression_at(node)};
    int budget = 10'000;
    find_needs(result.expression, node, 0, budget, result);
    return result;
  }

  void add_metric(const Node& node) {
    node.allow_keys({"title", "id", "description", "matches", "unit", "formula", "peak", "limit", "better", "table",
                     "sets", "cause", "per_channel", "resource"});
    const auto& title = node.require("title");
    const auto& name = node.find("id") != nullptr ? *node.find("id") : title;
    const auto id = metric_id_of(name.as_text());
    if (id.empty()) name.reject(text_of("a{} needs a letter or a digit", &name == &title ? " title" : "n id"));
    if (const auto* matches = node.find("matches");
        matches != nullptr && !matches_whole(*matches, definitions_.architecture)) {
      left_out_.insert(id);
      return;
    }
    MetricDefinition metric{id, title.as_text(), formula(node.require("formula"))};
    if (const auto* description = node.find("description")) metric.description = description->as_text();
    if (const auto* resource = node.find("resource")) metric.resource = resource->as_text();
    if (const auto* per_channel = node.find("per_channel")) metric.is_per_channel = per_channel->as_boolean();
    for (auto& counter : metric.formula.counters) {
      if (metric.is_per_channel && counter.starts_with("TCC_") && !counter.ends_with("_sum")) counter += "[]";
    }
    if (const auto* peak = node.find("peak")) metric.peak = formula(*peak);
    metric.limit = node.find("limit") != nullptr ? formula(*node.find("limit")) : metric.peak;
    if (const auto* unit = node.find("unit")) metric.unit = unit->as_text();
    if (const auto* better = node.find("better"))
      metric.better = better->as_one_of({Direction::lower, Direction::higher});
    if (const auto* sets = node.find("sets")) metric.sets = sets->as_texts();
    if (const auto* cause = node.find("cause")) metric.is_cause = cause->as_boolean();
    metric.table = node.find("table") != nullptr ? metric_id_of(node.find("table")->as_text()) : "custom";
    append_unique(metric.sets, metric.table);
    std::erase_if(definitions_.metrics, [&](const MetricDefinition& older) { return older.id == metric.id; });
    definitions_.metrics.push_back(std::move(metric));
  }

  // False for a metric that only other architectures have.
  bool add_to_set(const Node& name, const std::string& set) {
    const auto id = metric_id_of(name.as_text());
    const auto metric = std::ranges::find(definitions_.metrics, id, &MetricDefinition::id);
    if (metric != definitions_.metrics.end()) {
      append_unique(metric->sets, set);
      return true;
    }
    if (!left_out_.contains(id)) name.reject(text_of("no metric '{}' has been defined", name.text));
    return false;
  }

  void add_memory_stage(const Node& node) {
    node.allow_keys({"title", "level", "ends", "traffic", "figures", "onward"});
    const auto labelled = [&](const char* key) {
      NamedList<std::string> ids;
      for (const auto& entry : entries_under(node, key, false)) {
        if (add_to_set(entry, "memory_chart")) ids.push_back({entry.key, metric_id_of(entry.text)});
      }
      return ids;
    };
    definitions_.memory.push_back({node.require("title").as_text(), node.require("level").as_integer(0),
                                   node.find("ends") != nullptr && node.find("ends")->as_boolean(), labelled("traffic"),
                                   labelled("figures"), labelled("onward")});
  }

  void set_roofline(const Node& node) {
    node.allow_keys({"flops", "matrix_flops", "optional", "bytes"});
    auto& roofline = definitions_.roofline.emplace(RooflineDefinition{formula(node.require("flops"))});
    if (const auto* matrix = node.find("matrix_flops")) roofline.matrix_flops = formula(*matrix);
    if (const auto* optional = node.find("optional")) roofline.flops.optional_counters = optional->as_texts();
    if (roofline.matrix_flops) roofline.matrix_flops->optional_counters = roofline.flops.optional_counters;
    const Strings levels{"hbm", "l2", "l1", "lds"};
    node.require("bytes").allow_keys(levels);
    for (const auto& level : levels) {
      if (const auto* bytes = node.require("bytes").find(level)) roofline.bytes.emplace_back(level, formula(*bytes));
    }
  }

  Definitions definitions_;
  std::set<const DefinitionFile*> added_;
  std::vector<const Node*> roots_;
  std::set<std::string> left_out_;
};

bool applies_to(const DefinitionFile& file, const std::string& architecture) {
  const auto* matches = file.root.find("matches");
  if (matches == nullptr) return false;
  return file.name == architecture || matches_whole(*matches, architecture);
}

}  // namespace

const Definitions* find_definitions(const std::string& architecture) {
  static std::map<std::string, std::optional<Definitions>> built;
  // A target such as gfx90a:sramecc+:xnack- carries its features.
  const auto name = lower(architecture.substr(0, architecture.find(':')));
  if (!built.contains(name)) {
    DefinitionsBuilder builder(name);
    for (const auto& file : definition_files()) {
      if (applies_to(file, name)) builder.add(file);
    }
    built.emplace(name, builder.build());
  }
  const auto& definitions = built.at(name);
  return definitions ? &*definitions : nullptr;
}

Strings defined_architectures() {
  Strings names;
  for (const auto& file : definition_files()) {
    if (file.root.find("matches") != nullptr) append_unique(names, file.name);
  }
  return names;
}

}  // namespace aorta
