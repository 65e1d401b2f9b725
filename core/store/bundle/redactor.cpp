#include "core/store/bundle/redactor.hpp"

#include <arpa/inet.h>
#include <fnmatch.h>

#include <array>

#include "core/recipe/cells.hpp"
#include "core/store/snapshot.hpp"

namespace aorta {
namespace {

constexpr const char* hidden_text = "<REDACTED>";
// A shorter value, such as "1", would match all over a log.
constexpr std::size_t shortest_secret = 6;

template <typename Replace>
std::string replace_matches(std::string_view text, const Regex& regex, const Replace& replace) {
  std::string out;
  std::size_t done = 0;
  while (const auto match = done < text.size() ? regex.search(text, {done, text.size(), false}) : std::nullopt) {
    out.append(text.substr(done, match->begin - done)).append(replace(*match));
    done = match->end;
  }
  return out.append(text.substr(done));
}

bool is_variable_name(std::string_view key) {
  return is_identifier(key) && std::ranges::none_of(key, [](char c) { return c >= 'a' && c <= 'z'; });
}

bool is_secret_flag(std::string_view word) {
  static const Regex flag(R"((?i)^--(?:[\w-]*[_-])?(?:token|secret|password|passwd|api[_-]?key)$)");
  return word.starts_with("--") && flag.found_in(word);
}

// Credentials that no variable names: in a URL, after a flag, in an HTTP header, or with a well-known prefix.
std::string hide_credentials(std::string_view text) {
  static const Regex credential(
      R"((?i)://\K[^/\s@"']++(?=@)|(?:\b|_)(?:token|secret|password|passwd|api[_-]?key)=\K[^\s"'<&\\]{6,}+)"
      R"(|--[\w-]{0,40}?(?:token|secret|password|passwd|api[_-]?key) \K[^\s"'<\\-][^\s"'\\]*+)"
      R"(|Bearer \K[\w.~+/=-]{16,}+|(?-i)\b(?:hf_|gh[pousr]_|sk-)[A-Za-z0-9]{16}[\w-]*+)");
  return replace_matches(text, credential, [](const Regex::Match&) { return hidden_text; });
}

bool is_address(int family, std::string_view text) {
  std::array<unsigned char, 16> bytes{};
  return ::inet_pton(family, std::string(text).c_str(), bytes.data()) == 1;
}

}  // namespace

bool Redactor::hides(std::string_view name, std::string_view value) const {
  const std::string key(name);
  const auto matches = [&](const std::string& glob) { return ::fnmatch(glob.c_str(), key.c_str(), 0) == 0; };
  return std::ranges::any_of(rules_.env_key_globs, matches) || looks_like_secret(name, value);
}

void Redactor::learn(std::string_view name, std::string_view value) {
  if (hides(name, value)) remember(value);
}

void Redactor::remember(std::string_view value) {
  if (value.size() < shortest_secret || contains(secret_values_, value)) return;
  // The value of an env_axis is also in its cell's name.
  for (const auto& form : {std::string(value), folder_name(value)}) append_unique(secret_values_, form);
  std::ranges::stable_sort(secret_values_, std::greater(), &std::string::size);
}

std::string Redactor::placeholder(const char* kind, std::string_view original) {
  auto& known = numbers_[kind];
  return text_of("<{}:{}>", kind, known.try_emplace(std::string(original), known.size() + 1).first->second);
}

// NAME=value, NAME="a value", and 'NAME': 'a value' as Python and JSON print an environment.
std::string Redactor::hide_assignments(std::string_view original) const {
  static const Regex name(R"(\b([A-Z_][A-Z0-9_]{1,200}+)(?:=|["']: ?(?=["']))(["']?))");
  std::string out;
  std::size_t done = 0;
  while (const auto match = name.search(original, {done, original.size(), false})) {
    out.append(original.substr(done, match->end - done));
    done = match->end;
    if (!hides(match->groups[1].value_or(""), "")) continue;
    const auto quote = std::string(match->groups[2].value_or(""));
    const auto value = original.substr(done);
    const auto size = std::min(value.size(), value.find_first_of(quote.empty() ? " \t\r\n\"'<\\" : quote + "\n"));
    if (size > 0) out += hidden_text;
    done += size;
  }
  return out.append(original.substr(done));
}

std::string Redactor::text(std::string_view original) {
  static const Regex path(R"((?:(?<![\w./<~-])|(?<=-[IL])|(?<=file://))(?:/[\w.@+~%\x80-\xff-]++){2,}+)");
  static const Regex ipv4(R"((?<![\d.])(?:\d{1,3}\.){3}\d{1,3}(?!\d|\.\d))");
  // A C++ name such as c10::add is a valid address too, so the first group must be a whole one.
  static const Regex ipv6(
      R"((?<![\w:])(?:[0-9a-fA-F]{4}:|::)[0-9a-fA-F:]{0,35}[0-9a-fA-F](?:(?:\.\d{1,3}){3})?(?![\w:]))");

  std::string out(original);
  for (const auto& secret : secret_values_) {
    if (has_text(out, secret)) out = replace_all(out, secret, hidden_text);
  }
  const auto whole = [](const Regex::Match& match) { return match.groups[0].value_or(""); };
  out = hide_credentials(hide_assignments(out));
  if (rules_.paths)
    out = replace_matches(out, path, [&](const Regex::Match& match) { return placeholder("PATH", whole(match)); });
  if (!rules_.ip_addresses) return out;
  out = replace_matches(out, ipv6, [&](const Regex::Match& match) {
    const bool has_digit = std::ranges::any_of(whole(match), is_digit);
    return has_digit && is_address(AF_INET6, whole(match)) ? placeholder("IPV6", whole(match))
                                                           : std::string(whole(match));
  });
  return replace_matches(out, ipv4, [&](const Regex::Match& match) {
    return is_address(AF_INET, whole(match)) ? placeholder("IPV4", whole(match)) : std::string(whole(match));
  });
}

Value Redactor::scrub(const Value& value, Place place) {
  if (value.is_text()) return text(value.text());
  if (value.is_array()) {
    Value::Array items;
    bool follows_secret_flag = false;
    for (const auto& item : value.items()) {
      if (follows_secret_flag) remember(item.text());
      items.push_back(follows_secret_flag ? Value(hidden_text) : scrub(item, Place::anywhere));
      follows_secret_flag = is_secret_flag(item.text());
    }
    return items;
  }
  if (!value.is_object()) return value;
  static const Strings variable_maps{
      "env", "env_vars", "env_axis", "extra_env", "resolved_env_vars", "_aorta_trial_env", "inherited"};
  Value::Object kept;
  for (const auto& [key, member] : value.members()) {
    // Other programs' files keep the environment under keys of their own, where only the capitals give it away.
    const bool is_variable = place == Place::among_variables || (member.is_text() && is_variable_name(key));
    if (is_variable && !member.is_object() && hides(key, member.text())) {
      for (const auto& secret : member.is_array() ? member.texts() : Strings{member.text()}) learn(key, secret);
      continue;
    }
    const bool holds_variables = place == Place::among_mitigations || contains(variable_maps, key);
    kept.emplace_back(
        is_identifier(key) ? key : text(key),
        scrub(member, holds_variables ? Place::among_variables
                                      : (key == "mitigations" ? Place::among_mitigations : Place::anywhere)));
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
