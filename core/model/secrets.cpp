#include "core/model/secrets.hpp"

#include "support/digest.hpp"
#include "support/format.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace aorta {
namespace {

constexpr std::size_t longest_value_searched = 65536;

const Regex& unnamed_credential() {
  static const Regex credential(
      R"((?i)://\K(?:[^/\s:@"']*+:(?!\d++/)[^\s"']{1,200}|[^/\s"']{1,200})(?=@)|(?:Authorization["']?: ?["']?\w+ |Bearer (?=\S{16}))\K[\w.~+/=-]{6,}+)"
      R"(|(?:X-)?Api-Key: ?\K[\w.~+/=-]{8,}+|[?&](?:key|sig|signature|x-amz-signature)=\K[\w.~+/=%-]{12,}+)"
      R"(|-----BEGIN [A-Z ]*PRIVATE KEY-----\K[^-]++|(?:hooks\.slack\.com/services|/api/webhooks)/\K[\w/-]++)"
      R"(|(?<![\w-])(?:-u|--user)[ =][\w.@-]++:\K(?![\d$])[^\s"']{4,}+|\bwandb login (?:--\w++ )*+\K\w[\w-]{11,}+)"
      R"(|(?-i)\beyJ[\w-]{8,}+\.[\w-]++\.[\w-]++)"
      R"(|(?-i)\b(?:(?:hf_|gh[pousr]_|sk-)[A-Za-z0-9]{16}|(?:github_pat_|glpat-|xox[bap]-|sk-proj-|sk-ant-)[\w-]{16})[\w-]*+)");
  return credential;
}

// API_KEY for --api-key, apiKey and api.key.
std::string in_capitals(std::string_view name) {
  std::string words;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
    const char c = name[at];
    if (at > 0 && is_small(name[at - 1]) && is_letter(c) && !is_small(c)) words += '_';
    words += is_small(c) ? static_cast<char>(c - 'a' + 'A') : (is_word_character(c) ? c : '_');
  }
  return words;
}

bool name_makes_a_secret(const std::string& name, std::string_view value) {
  static const Regex any_hint("TOKEN|SECRET|PASS|CREDENTIAL|AUTH|COOKIE|KEY|PAT|PWD|JWT|WEBHOOK");
  static const Regex password(
      "(?:PASSWORD|PASSWD|PASSPHRASE|[A-Z]_PWD|(?:DB|SQL|PG|USER|ADMIN|ROOT|PROXY|SMTP|REDIS|SSH)_?PASS)$");
  static const Regex of_a_language_model(
      "(?:^|_)(?:EOS|BOS|EOT|EOD|PAD|MASK|UNK|SEP|CLS|STOP|START|END|PER|MAX|MIN|FIRST|NEXT|LAST|IMAGE|SPECIAL)_"
      "TOKEN$");
  static const Regex credential(
      "(?:TOKEN|SECRET|CREDENTIALS?|AUTHORIZATION|COOKIE|JWT|WEBHOOK(?:_URL)?|(?:API|ACCESS|SECRET|PRIVATE|LICENSE|"
      "AUTH|ACCOUNT)_?KEYS?(?:_ID)?)$");
  static const Regex maybe(
      "TOKEN(?!S|IZ)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|APIKEY|(?:^|_)(?:O?AUTH|KEY|PASS|PAT)(?:_|$)");
  static const Regex is_switch(R"((?i)^(?:\d?|true|false|on|off|yes|no|none|null|auto)$)");
  static const Regex is_number(R"(^[-+]?\d{1,11}(?:\.\d+)?(?:[eE][-+]?\d+)?[kKMGT%]?$)");
  // Words as programmers write them, such as bfloat16, rms_norm_v2 or LoopUnroll, or a path.
  static const Regex is_plain(
      R"(^(?=.{0,32}$)(?:.{0,5}|((?:[a-z]{1,16}|[A-Z]{1,16}|(?:[A-Z][a-z]{2,15}){1,4})(?:\d{1,3}[a-z]{0,3})?))"
      R"((?:[_,+.-](?:(?1)|\d{1,4}))*)$|^\.{0,2}/[\w.-]+/[\w./-]+$)");
  if (!any_hint.found_in(name) || is_switch.found_in(value) || of_a_language_model.found_in(name)) return false;
  if (password.found_in(name)) return true;
  if (is_number.found_in(value)) return false;
  return credential.found_in(name) || (maybe.found_in(name) && !is_plain.found_in(value));
}

}  // namespace

bool is_secret(std::string_view name, std::string_view value) {
  // As in a connection string, or a variable that holds flags.
  static const Regex setting(R"((?<![\w.-])([\w.-]{3,60}+)=([^\s;,&]++))");
  value = value.substr(0, longest_value_searched);
  if (name_makes_a_secret(in_capitals(name), value) || unnamed_credential().found_in(value)) return true;
  for (auto match = setting.search(value); match; match = setting.search(value, {match->end, value.size(), false})) {
    if (name_makes_a_secret(in_capitals(match->groups[1].value_or("")), match->groups[2].value_or(""))) return true;
  }
  return false;
}

std::string hide_unnamed_credentials(std::string_view text) {
  return unnamed_credential().replace(text, [](const Regex::Match& /*match*/) { return std::string(hidden_text); });
}

std::string stand_in_for(std::string_view secret) { return text_of("<REDACTED:{:.4}>", sha256(secret)); }

bool holds_hidden_text(std::string_view text) { return has_text(text, hidden_text.substr(0, hidden_text.size() - 1)); }

}  // namespace aorta
