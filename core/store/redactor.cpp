#include "core/store/redactor.hpp"

#include <arpa/inet.h>
#include <fnmatch.h>

#include <array>
#include <span>

#include "core/model/secrets.hpp"
#include "core/recipe/cells.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

// A shorter value, such as "1", would match all over a log.
constexpr std::size_t shortest_secret = 6;
constexpr std::size_t longest_value = 8192;

bool is_variable_name(std::string_view key) {
  return is_identifier(key) && std::ranges::none_of(key, [](char c) { return c >= 'a' && c <= 'z'; });
}

bool is_address(int family, std::string_view text) {
  std::array<unsigned char, 16> bytes{};
  return ::inet_pton(family, std::string(text).c_str(), bytes.data()) == 1;
}

// As in `curl -u NAME:PASSWORD` and `wandb login KEY`.
bool is_unnamed_credential_after(std::span<const std::string> before, const std::string& word) {
  const auto last_two = before.last(std::min<std::size_t>(before.size(), 2));
  const auto lead = join(Strings(last_two.begin(), last_two.end()), " ") + " ";
  return hide_unnamed_credentials(lead + word) != hide_unnamed_credentials(lead) + hide_unnamed_credentials(word);
}

}  // namespace

Redactor::Redactor(Redaction rules) : rules_(std::move(rules)) {
  for (const auto& [name, value] : inherited_variables()) {
    if (hides(name, value)) remember(value);
  }
}

bool Redactor::hides(std::string_view name, std::string_view value) const {
  const std::string key(name);
  const auto matches = [&](const std::string& glob) { return ::fnmatch(glob.c_str(), key.c_str(), 0) == 0; };
  return std::ranges::any_of(rules_.env_key_globs, matches) || is_secret(name, value);
}

void Redactor::remember(std::string_view value) {
  if (value.size() < shortest_secret || holds_hidden_text(value) || contains(secret_values_, value)) return;
  // The value of an env_axis is also in its cell's name.
  for (const auto& form : {std::string(value), folder_name(value)}) append_unique(secret_values_, form);
  std::ranges::stable_sort(secret_values_, std::greater(), &std::string::size);
}

std::string Redactor::placeholder(const char* kind, std::string_view original) {
  auto& known = numbers_[kind];
  return text_of("<{}:{}>", kind, known.try_emplace(std::string(original), known.size() + 1).first->second);
}

// NAME=value, NAME="a value", --name value, -name value, and 'NAME': 'a value' or name: value as settings are printed.
std::string Redactor::hide_named_values(std::string_view original) {
  static const Regex name(
      R"((?<![\w.-])(?:(--?[\w.-]{2,200}+) ++(?!--|-\S{0,11}+(?!\S))|)"
      R"((-{0,2}[A-Za-z_][\w.-]{1,200}+)(?:=|["']: ?(?=["'])|: (?=["']?[\w+/.-]*?\d)(?=\S{8})))(["']?))");
  std::string out;
  std::size_t done = 0;
  while (const auto match = name.search(original, {done, original.size(), false})) {
    out.append(original.substr(done, match->end - done));
    done = match->end;
    const auto quote = std::string(match->groups[3].value_or(""));
    auto value = original.substr(done, longest_value);
    value = value.substr(0, value.find_first_of(quote.empty() ? " \t\r\n\"'<\\&;" : quote + "\n"));
    // A value that holds further settings is gone through in its turn, and one such as $HF_TOKEN gives nothing away.
    const auto own_name = match->groups[1] ? *match->groups[1] : match->groups[2].value_or("");
    if (value.empty() || value.starts_with('$') || holds_hidden_text(value) || !hides(own_name, value) ||
        is_secret("", value))
      continue;
    if (is_learning_) remember(value);
    out += hidden_text;
    done += value.size();
  }
  return out.append(original.substr(done));
}

std::string Redactor::without_known_values(std::string_view original) const {
  std::string out(original);
  for (const auto& secret : secret_values_) {
    if (has_text(out, secret)) out = replace_all(out, secret, hidden_text);
  }
  return out;
}

std::string Redactor::text(std::string_view original) {
  static const Regex path(R"((?:(?<![\w./<~-])|(?<=-[IL])|(?<=file://))(?:/[\w.@+~%\x80-\xff-]++){2,}+)");
  static const Regex ipv4(R"((?<![\d.])(?:\d{1,3}\.){3}\d{1,3}(?!\d|\.\d))");
  // A C++ name such as c10::add is a valid address too, so the first group must be a whole one.
  static const Regex ipv6(
      R"((?<![\w:])(?:[0-9a-fA-F]{4}:|::)[0-9a-fA-F:]{0,35}[0-9a-fA-F](?:(?:\.\d{1,3}){3})?(?![\w:]))");

  const auto whole = [](const Regex::Match& match) { return match.groups[0].value_or(""); };
  auto out = hide_unnamed_credentials(hide_named_values(without_known_values(original)));
  if (rules_.paths)
    out = path.replace(out, [&](const Regex::Match& match) { return placeholder("PATH", whole(match)); });
  if (!rules_.ip_addresses) return out;
  out = ipv6.replace(out, [&](const Regex::Match& match) {
    const bool has_digit = std::ranges::any_of(whole(match), is_digit);
    return has_digit && is_address(AF_INET6, whole(match)) ? placeholder("IPV6", whole(match))
                                                           : std::string(whole(match));
  });
  return ipv4.replace(out, [&](const Regex::Match& match) {
    return is_address(AF_INET, whole(match)) ? placeholder("IPV4", whole(match)) : std::string(whole(match));
  });
}

Strings Redactor::words(const Strings& original) {
  // A credential can start with a dash too, but is longer than a short flag.
  static const Regex flag(R"(^(?:--.*|-[\w-]{1,11}|-[a-z_-]+)$)");
  static const Regex assignment(R"(^[\w.+-]++=)");
  Strings shown;
  std::string_view name;  // of the flag whose values these are
  for (std::size_t at = 0; at < original.size(); ++at) {
    const auto& word = original[at];
    const auto assigned = assignment.search(word);
    const bool is_flag = flag.found_in(word);
    if (assigned && (is_flag || name.empty())) {
      shown.push_back(word.substr(0, assigned->end) +
                      setting(word.substr(0, assigned->end - 1), word.substr(assigned->end)));
    } else if (is_unnamed_credential_after(std::span(original).first(at), word)) {
      shown.emplace_back(hidden_text);
    } else {
      shown.push_back(is_flag || name.empty() ? text(word) : setting(name, word));
    }
    // Some flags take several keys, which look alike. A script's name after the first does not.
    const bool takes_more = !is_flag && shown.back() == hidden_text && at + 1 < original.size() &&
                            is_secret("KEY", original[at + 1]) &&
                            is_identifier(replace_all("_" + original[at + 1], "-", "_"));
    if (!takes_more) name = is_flag && !assigned ? std::string_view(word) : std::string_view();
  }
  return shown;
}

std::string Redactor::setting(std::string_view name, std::string_view value) {
  // Of a value such as a URL, only the part that is a credential goes. {name} stands for a parameter.
  auto shown = text(value);
  const bool is_placeholder = value.starts_with('{') && value.ends_with('}') && !has_text(value, ":");
  if (is_placeholder || holds_hidden_text(shown) || !hides(name, value)) return shown;
  remember(value);
  return std::string(hidden_text);
}

// An axis has a list of values.
Value Redactor::scrub_setting(const std::string& name, const Value& value) {
  if (value.is_text()) return setting(name, value.text());
  if (!value.is_array()) return scrub(value, Place::anywhere);
  Value::Array items;
  for (const auto& item : value.items())
    items.push_back(item.is_text() ? Value(setting(name, item.text())) : scrub(item, Place::anywhere));
  return items;
}

void Redactor::learn(const Value& document) {
  is_learning_ = true;
  scrub(document, Place::anywhere);
  is_learning_ = false;
}

Value Redactor::scrub(const Value& value, Place place) {
  if (value.is_text()) return text(value.text());
  if (value.is_array()) {
    if (std::ranges::all_of(value.items(), &Value::is_text)) return words(value.texts());
    Value::Array items;
    for (const auto& item : value.items()) items.push_back(scrub(item, Place::anywhere));
    return items;
  }
  if (!value.is_object()) return value;
  static const Strings variable_maps{"env",       "env_vars",          "env_axis",
                                     "extra_env", "resolved_env_vars", "_aorta_trial_env",
                                     "inherited", "good_env",          "bad_env"};
  static const Strings parameter_maps{"params", "settings", "labels"};
  const auto place_below = [&](const std::string& key) {
    if (place == Place::among_mitigations || contains(variable_maps, key)) return Place::among_variables;
    if (contains(parameter_maps, key)) return Place::among_parameters;
    return key == "mitigations" ? Place::among_mitigations : Place::anywhere;
  };
  Value::Object kept;
  for (const auto& [key, member] : value.members()) {
    // Other programs' files keep the environment under keys of their own, where only the capitals give it away.
    const bool is_variable = place == Place::among_variables || (member.is_text() && is_variable_name(key));
    if (is_variable && member.is_text() && hides(key, member.text())) {
      remember(member.text());
      continue;
    }
    const bool is_setting = (is_variable || place == Place::among_parameters) && !member.is_object();
    kept.emplace_back(is_identifier(key) ? key : text(key),
                      is_setting ? scrub_setting(key, member) : scrub(member, place_below(key)));
  }
  return kept;
}

std::string Redactor::env_file(std::string_view original) {
  std::string out;
  for (const auto& line : split(original, "\n")) {
    if (!hides(line.substr(0, line.find('=')), line.substr(line.find('=') + 1))) out += text(line) + "\n";
  }
  return out;
}

}  // namespace aorta
