#include "core/recipe/axes.hpp"

#include <cmath>
#include <map>

#include "core/recipe/cells.hpp"
#include "support/digest.hpp"

namespace aorta {
namespace {

Setting mitigation_setting(const Node& name, const Registry& registry) {
  const auto& mitigation = registry.mitigation(name);
  auto label = folder_name(name.as_text());
  if (label.starts_with('.') || label.starts_with('-')) label.insert(0, 1, '_');
  return {name.text, label, {.mitigations = {mitigation.name}, .env = mitigation.env}, {}, name};
}

double signed_number(const Node& node) {
  const auto value = parse_number(replace_all(trim(node.as_text()), "_", ""));
  if (!value || !(std::abs(*value) < 1e15)) node.reject(text_of("expected a number, but found '{}'", node.text));
  return *value;
}

// Both ends count.
std::vector<Node> range_values(const Node& range) {
  range.allow_keys({"from", "to", "step", "times"});
  const double from = signed_number(range.require("from"));
  const double to = signed_number(range.require("to"));
  const auto* step = range.find("step");
  const auto* times = range.find("times");
  if (step != nullptr && times != nullptr) range.reject("a range has 'step' or 'times', not both");
  if (to < from) range.reject("the range is empty, since it ends below its start");
  const double stride =
      step != nullptr ? step->as_positive_number() : (times != nullptr ? times->as_positive_number() : 1);
  if (times != nullptr && (stride <= 1 || from <= 0))
    range.reject("a range that multiplies needs a start above 0, and a factor above 1");
  const double strides = times != nullptr ? std::log(to / from) / std::log(stride) : (to - from) / stride;
  if (strides >= most_values_on_an_axis)
    range.reject(text_of("an axis may have {} values; take longer steps", most_values_on_an_axis));
  std::vector<Node> values;
  for (int at = 0; at <= static_cast<int>(strides + 1e-9); ++at) {
    const double value = times != nullptr ? from * std::pow(stride, at) : from + at * stride;
    const bool is_whole = std::abs(value - std::round(value)) < 1e-9 * std::min(1.0, times != nullptr ? from : stride);
    auto& node = values.emplace_back(
        Node::from_value(is_whole ? std::to_string(std::llround(value)) : text_of("{:.12g}", value), range.origin));
    node.path = range.path;
  }
  return values;
}

// A list stands for its words, which may be none.
void add_param(Setting& setting, const std::string& name, const Node& value) {
  if (value.is_list()) setting.words.push_back({name, value.as_texts()});
  setting.adds.params.push_back({name, value.is_list() ? join(value.as_texts(), " ") : value.as_text()});
}

Axis value_axis(const Node& member, bool is_param) {
  check_variable_name(member);
  Axis axis{member.key};
  std::map<std::string, Value> values;  // the first with each label
  for (const auto& item : member.is_map() ? range_values(member) : member.one_or_more()) {
    Setting setting{.source = item};
    if (is_param) add_param(setting, member.key, item);
    if (!is_param)
      setting.adds.env.push_back({member.key, item.is_null() ? std::nullopt : std::optional(item.as_text())});
    setting.value = (is_param ? setting.adds.params : setting.adds.env).front().value.value_or("unset");
    if (item.is_list()) setting.value = item.children.empty() ? "none" : shell_words(item.as_texts());
    setting.label = folder_name(member.key + "_" + setting.value);
    // Values such as + and * differ only in what a folder's name cannot hold.
    const auto [first, is_new] = values.try_emplace(setting.label, item.to_value());
    if (!is_new && first->second != item.to_value())
      setting.label += "_" + sha256(item.is_list() ? setting.value : item.text).substr(0, 6);
    axis.settings.push_back(std::move(setting));
  }
  return axis;
}

Setting listed_cell(const Node& node, const Registry& registry) {
  node.allow_keys({"name", "mitigations", "env", "extra_env", "params", "command", "setup", "prepare", "environment"});
  const auto& name = node.require("name");
  if (name.as_text() != folder_name(name.text) || !is_word_character(name.text[0])) {
    name.reject("a cell's name is up to 200 letters, digits, '_', '.' and '-', and starts with none of the last two");
  }
  if (const auto* environment = node.find("environment")) environment->as_choice({"local", "default"});
  Setting setting{name.text,
                  name.text,
                  {.name = name.text,
                   .command = read_argv(node.find("command")),
                   .setup = read_argv(node.find("setup")),
                   .prepare = read_argv(node.find("prepare"))},
                  {},
                  name};
  if (const auto* names = node.find("mitigations")) {
    for (const auto& item : names->one_or_more()) apply_setting(setting.adds, mitigation_setting(item, registry));
  }
  for (const char* key : {"extra_env", "env"}) {
    if (node.find(key) == nullptr) continue;
    for (const auto& variable : read_variables(*node.find(key))) set_variable(setting.adds.env, variable);
  }
  for (const auto& member : node.find("params") != nullptr ? node.find("params")->members() : std::vector<Node>()) {
    check_variable_name(member);
    add_param(setting, member.key, member);
  }
  return setting;
}

}  // namespace

std::vector<Axis> read_axes(const Node& root) {
  Registry registry;
  if (const auto* definitions = root.find("mitigations")) registry.add_mitigations(*definitions, "the recipe");
  std::vector<Axis> axes;
  const auto add = [&](const char* key, const char* name, Setting (*read)(const Node&, const Registry&)) {
    if (root.find(key) == nullptr) return;
    auto& axis = axes.emplace_back(Axis{name});
    for (const auto& item : root.find(key)->one_or_more()) axis.settings.push_back(read(item, registry));
  };
  add("cells", "cell", listed_cell);
  add("mitigation_axis", "mitigation", mitigation_setting);
  add("diagnostic_axis", "diagnostic", mitigation_setting);
  for (const std::string_view key : {"params", "env_axis"}) {
    if (root.find(key) == nullptr) continue;
    for (const auto& member : root.find(key)->members()) {
      auto axis = value_axis(member, key == "params");
      if (std::ranges::count(axes, axis.name, &Axis::name) > 0) axis.name = text_of("{}.{}", key, axis.name);
      axes.push_back(std::move(axis));
    }
  }
  return axes;
}

void apply_setting(Cell& cell, const Setting& setting) {
  const auto& adds = setting.adds;
  cell.mitigations.insert(cell.mitigations.end(), adds.mitigations.begin(), adds.mitigations.end());
  for (const auto& variable : adds.env) {
    const auto* existing = find_variable(cell.env, variable.name);
    if (existing != nullptr && *existing != variable) {
      setting.source.reject(text_of("cell '{}' would get both {} and {}; drop one of the two", cell.name,
                                    describe_variables({*existing}), describe_variables({variable})));
    }
    set_variable(cell.env, variable);
  }
  cell.params.insert(cell.params.end(), adds.params.begin(), adds.params.end());
  for (const auto part : {&Cell::command, &Cell::setup, &Cell::prepare}) {
    if (!(adds.*part).empty()) cell.*part = adds.*part;
  }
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

}  // namespace aorta
