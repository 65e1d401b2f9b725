#include "core/cli/matrix_flags.hpp"

#include "core/cli/shared_flags.hpp"
#include "core/recipe/cells.hpp"
#include "core/recipe/scaling.hpp"

namespace aorta {
namespace {

// "a,b\,c" is a and "b,c". An empty value counts.
Strings split_values(std::string_view text) {
  Strings values(1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) == "\\,") {
      values.back() += text[++at];
    } else if (text[at] == ',') {
      values.emplace_back();
    } else {
      values.back() += text[at];
    }
  }
  return values;
}

void apply_axis_flags(Node& root, const Arguments& arguments, const std::string& flag, const std::string& key) {
  Strings seen;
  for (const auto& text : arguments.values(flag)) {
    const auto name = text.substr(0, text.find('='));
    if (name == text || !is_identifier(name))
      throw UsageError(text_of("--{}: expected NAME=value,value, but found '{}'", flag, text));
    if (contains(seen, name)) throw UsageError(text_of("--{0}: {1} is given twice; write --{0} {1}=a,b", flag, name));
    seen.push_back(name);
    set_from_flag(root, text_of("{}.{}", key, name), flag, split_values(text.substr(name.size() + 1)));
  }
}

// NAME=FROM:TO, then :STEP or :xFACTOR.
void apply_range_flags(Node& root, const Arguments& arguments) {
  const Regex form(R"(^([A-Za-z_]\w*)=([^:]+):([^:]+)(?::([x*]?)([^:]+))?$)");
  Strings seen;
  for (const auto& text : arguments.values("param")) seen.push_back(text.substr(0, text.find('=')));
  for (const auto& text : arguments.values("range")) {
    const auto match = form.search(text);
    if (!match)
      throw UsageError(
          text_of("--range: expected NAME=FROM:TO, with :STEP or :x2 after it if you like, but found '{}'", text));
    const auto part = [&](std::size_t group) { return std::string(match->groups[group].value_or("")); };
    if (contains(seen, part(1))) throw UsageError(text_of("--range: {} is given twice", part(1)));
    seen.push_back(part(1));
    Value range = Value::Object{{"from", part(2)}, {"to", part(3)}};
    if (!part(5).empty()) range.set(part(4).empty() ? "step" : "times", part(5));
    set_from_flag(root, "params." + part(1), "range", range);
  }
}

void hint_at_ranges(const Node& root) {
  const Regex dots(R"(^\{?(-?\d+)\.\.(-?\d+)\}?$)");
  for (const auto& param : root.find("params") != nullptr ? root.find("params")->members() : std::vector<Node>()) {
    const auto& value = param.children.size() == 1 ? param.children.front().text : param.text;
    if (const auto match = dots.search(value)) {
      show_message(text_of("hint: {0} has the one value '{1}'. For each number in that range, use --range {0}={2}:{3}",
                           param.key, value, match->groups[1].value_or(""), match->groups[2].value_or("")));
    }
  }
}

std::string name_of_command(const Strings& words, const Strings& taken) {
  constexpr std::size_t longest = 60;
  auto text = folder_name(base_name(words.front()) + " " + join({words.begin() + 1, words.end()}, " "));
  const auto stem = join(split(text, "_-."), "_").substr(0, longest);
  auto name = stem.empty() ? "command" : stem;
  for (int number = 2; contains(taken, name); ++number) name = text_of("{}_{}", stem, number);
  return name;
}

Value cell_of_command(const std::string& text, const std::optional<std::string>& name, Strings& taken) {
  const auto node = Node::from_value(text, "--command");
  auto words = words_of_command(node);
  const auto is_assignment = [](const std::string& word) {
    return has_text(word, "=") && is_identifier(word.substr(0, word.find('=')));
  };
  const auto program = std::ranges::find_if_not(words, is_assignment);
  if (program == words.end()) node.reject("it names no program");
  Value env = Value::Object();
  for (const auto& word : std::span(words.begin(), program))
    env.set(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
  taken.push_back(name.value_or(name_of_command(words, taken)));
  return Value::Object{{"name", taken.back()}, {"env", env}, {"command", Strings(program, words.end())}};
}

void apply_command_flags(Node& root, const Arguments& arguments) {
  const auto commands = arguments.values("command");
  const auto names = arguments.values("command-name");
  if (names.size() > commands.size()) throw UsageError("there are more of --command-name than of --command");
  if (commands.empty()) return;
  if (!or_none(arguments.command).empty())
    throw UsageError("give the commands with --command, or one after --, not both");
  Value cells;
  Strings taken;
  for (const auto& text : commands)
    cells.push(
        cell_of_command(text, taken.size() < names.size() ? std::optional(names[taken.size()]) : std::nullopt, taken));
  set_from_flag(root, "cells", "command", cells);
}

void apply_trailing_command(Node& root, const Arguments& arguments) {
  if (!arguments.command || arguments.command->empty()) return;
  if (arguments.command->front().starts_with('-')) {
    throw UsageError(
        text_of("the command starts with '{}'. aorta's own flags go before the --.", arguments.command->front()));
  }
  root.put("command", Node::from_value(*arguments.command, "the command line"));
  // It wins over the cells' own commands too.
  for (auto& member : root.children) {
    for (auto& cell : member.children) {
      if (member.key == "cells") std::erase_if(cell.children, [](const Node& key) { return key.key == "command"; });
    }
  }
}

}  // namespace

Strings words_of_command(const Node& node) {
  auto words = split_words(node);
  const auto is_operator = [](const std::string& word) {
    return Regex(R"(^(?:\|\|?|&&?|;|\d?>>?|<)$)").found_in(word);
  };
  if (std::ranges::any_of(split(node.text, " \t\n"), is_operator) && std::ranges::any_of(words, is_operator))
    node.reject(text_of("'{}' needs a shell, and none is involved. Write \"sh -c '...'\".", node.text));
  return words;
}

Flags matrix_flags() {
  return {heading("What varies"),
          {"env", "NAME=A,B", "Sweep a variable; write \\, for a comma in a value", true},
          {"param", "NAME=A,B", "Sweep a value that replaces {NAME} in the command", true},
          {"range", "NAME=FROM:TO", "The same over numbers; add :4 for steps of 4, or :x2 to double", true},
          {"only-if", "CONDITION", "Run only the combinations that meet this, such as 'tile * warps <= 1024'", true},
          {"command", "'WORDS'", "A whole command that is a cell of its own; give two or more to compare them", true},
          {"command-name", "NAME", "Names the cell of the first --command, then of the second, and so on", true}};
}

void apply_matrix_flags(Node& root, const Arguments& arguments) {
  apply_axis_flags(root, arguments, "param", "params");
  apply_range_flags(root, arguments);
  apply_axis_flags(root, arguments, "env", "env_axis");
  if (arguments.has("only-if")) set_from_flag(root, "only_if", "only-if", arguments.values("only-if"));
  apply_command_flags(root, arguments);
  apply_trailing_command(root, arguments);
  hint_at_ranges(root);
}

}  // namespace aorta
