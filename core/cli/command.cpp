#include "core/cli/command.hpp"

#include <array>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>

#include "core/recipe/node.hpp"

namespace aorta {
namespace {

namespace po = boost::program_options;

std::vector<po::option> split_into_options(const Flags& flags, const Strings& words) {
  po::options_description description;
  Strings names;
  for (const auto& flag : flags) {
    names.push_back("--" + long_name(flag));
    if (flag.value != nullptr) description.add_options()(flag.name, po::value<std::string>());
    if (flag.value == nullptr) description.add_options()(flag.name, "");
  }
  // Boost refuses "--flag=", which an unset shell variable produces and upstream accepts.
  Strings tokens;
  for (const auto& word : words) {
    const bool is_empty_value = word.starts_with("--") && word.find('=') == word.size() - 1;
    tokens.push_back(is_empty_value ? word.substr(0, word.size() - 1) : word);
    if (is_empty_value) tokens.emplace_back();
  }
  try {
    // No abbreviations: they would stop working when a flag is added.
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    return po::command_line_parser(tokens).options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    const auto given = error.get_option_name().substr(0, error.get_option_name().find('='));
    const auto* confusion = given == "--devices" && contains(names, "--device")
                                ? " That one chooses where a sweep's trials run; --device chooses whose records count."
                                : "";
    throw UsageError(text_of("unknown flag '{}'.{}{}", given, did_you_mean(given, names), confusion));
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
}

void check_words(const Command& command, const Arguments& arguments) {
  if (arguments.words.size() < command.least_words) throw UsageError(text_of("expected {}", command.operands));
  if (arguments.words.size() <= command.most_words) return;
  const auto& word = arguments.words[command.most_words];
  const auto ends_word = [&](const char* suffix) { return lower(word).ends_with(suffix); };
  const bool is_recipe = std::ranges::any_of(std::array{".yaml", ".yml", ".toml", ".json"}, ends_word);
  const auto hint = is_recipe ? " Write --recipe " + shell_words({word}) : " Put -- before the command to run.";
  throw UsageError(text_of("unexpected argument '{}'.{}", word, command.takes_command ? hint : ""));
}

}  // namespace

std::string long_name(const Flag& flag) { return split(flag.name, ",").front(); }

Flags flags_named(const Flags& all, const Strings& names) {
  auto flags = all;
  std::erase_if(flags, [&](const Flag& flag) { return *flag.name == '\0' || !contains(names, long_name(flag)); });
  return flags;
}

Flags all_flags(const Command& command) {
  Flags flags;
  for (const auto& group : command.flags) flags.insert(flags.end(), group.begin(), group.end());
  std::erase_if(flags, [](const Flag& flag) { return *flag.name == '\0'; });
  flags.push_back({"help,h", nullptr, "Show this help"});
  return flags;
}

std::optional<std::string> Arguments::value(const std::string& flag) const {
  return has(flag) ? std::optional(flags.at(flag).back()) : std::nullopt;
}

std::string Arguments::choice(const std::string& flag, const Strings& choices) const {
  return Node::from_value(value(flag).value_or(choices.front()), "--" + flag).as_choice(choices);
}

Arguments parse_arguments(const Command& command, Strings words) {
  Arguments arguments;
  const auto separator = std::ranges::find(words, "--");
  if (command.takes_command && separator != words.end()) {
    arguments.command.emplace(separator + 1, words.end());
    words.erase(separator, words.end());
  }
  const auto flags = all_flags(command);
  for (const auto& option : split_into_options(flags, words)) {
    const auto value = option.value.empty() ? "" : option.value.front();
    if (option.string_key.empty()) {
      arguments.words.push_back(value);
      continue;
    }
    if (value.starts_with("--")) {
      throw UsageError(
          text_of("--{} needs a value, but is followed by '{}'. Is a shell variable unset?", option.string_key, value));
    }
    arguments.flags[option.string_key].push_back(value);
  }
  if (!arguments.has("help")) check_words(command, arguments);
  return arguments;
}

}  // namespace aorta
