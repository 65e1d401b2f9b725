#include "core/recipe/cells.hpp"

#include <array>
#include <map>
#include <set>

#include "core/recipe/mitigations.hpp"
#include "core/recipe/scaling.hpp"
#include "support/digest.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

// Files of the run directory, which a cell's folder must not displace.
constexpr std::array reserved_cell_names{"environments", "sidecars"};
constexpr std::array reserved_cell_suffixes{".json", ".md",     ".yaml", ".html",   ".csv",
                                            ".xml",  ".sqlite", ".txt",  ".partial"};

// Few cells can still be too large, since each has its own copy of what they share.
class PlanBudget {
 public:
  explicit PlanBudget(std::string origin) : origin_(std::move(origin)) {}

  void spend(std::size_t bytes) {
    spent_ += bytes;
    if (spent_ > limit)
      fail("{}: too large once it is expanded into cells; the limit is {} MiB. Split the sweep.", origin_,
           limit >> 20U);
  }
  void spend_on_copy(const Cell& cell) {
    for (const auto* words : {&cell.mitigations, &cell.command, &cell.setup, &cell.prepare, &cell.launcher}) {
      for (const auto& word : *words) spend(sizeof(std::string) + word.size());
    }
    for (const auto* variables : {&cell.env, &cell.params}) {
      for (const auto& [name, value] : *variables) spend(sizeof(Variable) + name.size() + (value ? value->size() : 0));
    }
  }

 private:
  static constexpr std::size_t limit = 128U << 20U;
  std::string origin_;
  std::size_t spent_ = 0;
};

// One point on one axis.
struct Setting {
  std::string label{};
  const Mitigation* mitigation = nullptr;
  Variables env{};
  Variables params{};
  Node source{};
};
using Axis = std::vector<Setting>;

void add_variables(Cell& cell, const Variables& variables, const Node& source) {
  for (const auto& variable : variables) {
    const auto* existing = find_variable(cell.env, variable.name);
    if (existing != nullptr && *existing != variable) {
      source.reject(text_of("cell '{}' would get both {} and {}; drop one of the two", cell.name,
                            describe_variables({*existing}), describe_variables({variable})));
    }
    set_variable(cell.env, variable);
  }
}

void apply_setting(Cell& cell, const Setting& setting) {
  if (!setting.label.empty()) cell.name += (cell.name.empty() ? "" : "-") + setting.label;
  if (setting.mitigation != nullptr) cell.mitigations.push_back(setting.mitigation->name);
  add_variables(cell, setting.mitigation != nullptr ? setting.mitigation->env : setting.env, setting.source);
  cell.params.insert(cell.params.end(), setting.params.begin(), setting.params.end());
}

Axis mitigation_axis(const Node& names, const Registry& registry) {
  Axis axis;
  for (const auto& name : names.one_or_more()) {
    auto label = folder_name(name.as_text());
    if (label.starts_with('.') || label.starts_with('-')) label.insert(0, 1, '_');
    axis.push_back({.label = label, .mitigation = &registry.mitigation(name), .source = name});
  }
  return axis;
}

Axis value_axis(const Node& member, bool is_param) {
  check_variable_name(member);
  Axis axis;
  std::map<std::string, std::optional<std::string>> values;  // the first with each label
  for (const auto& item : member.one_or_more()) {
    const Variable variable{member.key, item.is_null() && !is_param ? std::nullopt : std::optional(item.as_text())};
    Setting setting{.label = folder_name(member.key + "_" + variable.value.value_or("unset")), .source = item};
    // Values such as + and * differ only in what a folder's name cannot hold.
    const auto [first, is_new] = values.try_emplace(setting.label, variable.value);
    if (!is_new && first->second != variable.value) setting.label += "_" + sha256(item.text).substr(0, 6);
    (is_param ? setting.params : setting.env).push_back(variable);
    axis.push_back(std::move(setting));
  }
  return axis;
}

std::vector<Axis> read_axes(const Node& root, const Registry& registry) {
  std::vector<Axis> axes;
  for (const char* key : {"mitigation_axis", "diagnostic_axis"}) {
    if (const auto* names = root.find(key)) axes.push_back(mitigation_axis(*names, registry));
  }
  for (const std::string_view key : {"params", "env_axis"}) {
    if (root.find(key) == nullptr) continue;
    for (const auto& member : root.find(key)->members()) axes.push_back(value_axis(member, key == "params"));
  }
  return axes;
}

Strings read_argv(const Node* node) {
  if (node == nullptr) return {};
  if (!node->is_list() && has_text(node->as_text(), " ")) {
    node->reject(
        "give a list of arguments, such as [python, train.py]. No shell is involved; if you need one, "
        "write [sh, -c, '...'].");
  }
  node->one_or_more();
  return node->as_texts();
}

Cell read_explicit_cell(const Node& node, const Registry& registry) {
  node.allow_keys({"name", "mitigations", "env", "extra_env", "params", "command", "environment"});
  const auto& name = node.require("name");
  if (name.as_text() != folder_name(name.text) || !is_word_character(name.text[0])) {
    name.reject("a cell's name is up to 200 letters, digits, '_', '.' and '-', and starts with none of the last two");
  }
  if (const auto* environment = node.find("environment")) environment->as_choice({"local", "default"});
  Cell cell{.name = name.text, .command = read_argv(node.find("command"))};
  if (const auto* names = node.find("mitigations")) {
    for (const auto& item : names->one_or_more())
      apply_setting(cell, {.mitigation = &registry.mitigation(item), .source = item});
  }
  for (const char* key : {"extra_env", "env"}) {
    if (node.find(key) == nullptr) continue;
    for (const auto& variable : read_variables(*node.find(key))) set_variable(cell.env, variable);
  }
  if (const auto* params = node.find("params")) {
    for (const auto& member : params->members()) member.as_text();
    cell.params = read_variables(*params);
  }
  return cell;
}

// One pass, so that a value which holds braces is not expanded again.
std::string substitute(std::string_view text, const Variables& params, PlanBudget& budget) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto close = text[at] == '{' ? text.find_first_of("{}", at + 1) : std::string_view::npos;
    const auto* param = close != std::string_view::npos && text[close] == '}'
                            ? find_variable(params, text.substr(at + 1, close - at - 1))
                            : nullptr;
    if (param == nullptr) {
      out += text[at];
    } else {
      const auto value = param->value.value_or("");
      budget.spend(value.size());
      out += value;
      at = close;
    }
  }
  return out;
}

void complete_cell(Cell& cell, const Cell& shared, PlanBudget& budget) {
  budget.spend_on_copy(shared);
  cell.name = cell.name.empty() ? "default" : folder_name(cell.name);
  for (const auto& variable : shared.env) {
    if (find_variable(cell.env, variable.name) == nullptr) cell.env.push_back(variable);
  }
  if (cell.command.empty()) cell.command = shared.command;
  cell.setup = shared.setup;
  cell.prepare = shared.prepare;
  cell.launcher = shared.launcher;
  for (auto* argv : {&cell.command, &cell.setup, &cell.prepare, &cell.launcher}) {
    for (auto& word : *argv) word = substitute(word, cell.params, budget);
  }
  for (auto& variable : cell.env) {
    if (variable.value) variable.value = substitute(*variable.value, cell.params, budget);
  }
}

void check_cell_names(const std::vector<Cell>& cells, const Node& root) {
  std::set<std::string_view> names;
  for (const auto& cell : cells) {
    if (!names.insert(cell.name).second) {
      fail("{}: two cells are named '{}'. Remove the repeated entry, or name the cells under 'cells:'.", root.origin,
           cell.name);
    }
    const bool named_by_user = root.find("cells") != nullptr || !has_text(cell.name, "_");
    const auto ends_name = [&](const char* suffix) { return cell.name.ends_with(suffix); };
    if (contains(reserved_cell_names, cell.name) ||
        (named_by_user && std::ranges::any_of(reserved_cell_suffixes, ends_name))) {
      fail("{}: the cell name '{}' could collide with a file of the run directory; choose another", root.origin,
           cell.name);
    }
  }
}

}  // namespace

std::vector<Cell> plan_cells(const Node& root) {
  Registry registry;
  if (const auto* definitions = root.find("mitigations")) registry.add_mitigations(*definitions, "the recipe");
  const auto axes = read_axes(root, registry);
  const auto* listed = root.find("cells");
  const auto entries = listed != nullptr ? listed->one_or_more() : std::vector<Node>();

  auto count = static_cast<double>(std::max<std::size_t>(entries.size(), 1));
  for (const auto& axis : axes) count *= static_cast<double>(axis.size());
  if (count > max_cells)
    fail("{}: this makes {:.0f} cells, and the limit is {}. Split the sweep.", root.origin, count, max_cells);

  std::vector<Cell> cells(entries.empty() ? 1 : 0);
  PlanBudget budget(root.origin);
  for (const auto& entry : entries) budget.spend_on_copy(cells.emplace_back(read_explicit_cell(entry, registry)));
  for (const auto& axis : axes) {
    std::vector<Cell> product;
    for (const auto& cell : cells) {
      for (const auto& setting : axis) {
        apply_setting(product.emplace_back(cell), setting);
        budget.spend_on_copy(product.back());
      }
    }
    cells = std::move(product);
  }
  const Cell shared{.env = root.find("env") != nullptr ? read_variables(*root.find("env")) : Variables(),
                    .command = read_argv(root.find("command")),
                    .setup = read_argv(root.find("setup")),
                    .prepare = read_argv(root.find("prepare")),
                    .launcher = root.find("launcher") != nullptr ? read_launcher(*root.find("launcher")) : Strings()};
  for (auto& cell : cells) complete_cell(cell, shared, budget);
  check_cell_names(cells, root);
  return cells;
}

std::size_t baseline_index(const std::vector<Cell>& cells, const Node& root) {
  const auto* confound = root.find("confound");
  const auto* named = confound != nullptr ? confound->find("baseline_cell") : nullptr;
  const auto found = std::ranges::find_if(cells, [&](const Cell& cell) {
    if (named != nullptr) return cell.name == named->as_text();
    return std::ranges::all_of(cell.mitigations, [](const std::string& name) { return name == "none"; });
  });
  if (found != cells.end()) return static_cast<std::size_t>(found - cells.begin());
  if (named == nullptr) return 0;
  Strings names;
  for (const auto& cell : cells) names.push_back(cell.name);
  named->reject(text_of("there is no cell '{}'.{} The cells are: {}", named->text, did_you_mean(named->text, names),
                        abbreviate(join(names, ", "), 400)));
}

Strings unused_params(const Node& root) {
  Strings unused;
  if (root.find("params") == nullptr) return unused;
  const auto everything = to_json(root.to_value(), JsonStyle::bytes);
  for (const auto& param : root.find("params")->members()) {
    if (!has_text(everything, "{" + param.key + "}")) unused.push_back(param.key);
  }
  return unused;
}

std::string folder_name(std::string_view text) {
  constexpr std::size_t longest = 200;
  std::string name;
  for (auto rest = text; !rest.empty(); rest.remove_prefix(std::max<std::size_t>(1, utf8_sequence_length(rest)))) {
    name += is_word_character(rest[0]) || rest[0] == '.' || rest[0] == '-' ? rest[0] : '_';
  }
  if (name.empty() || name == "." || name == "..") return "_";
  return name.size() <= longest ? name : text_of("{}_{}", name.substr(0, longest - 13), sha256(text).substr(0, 12));
}

}  // namespace aorta
