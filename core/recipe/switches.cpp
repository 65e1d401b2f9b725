#include "core/recipe/switches.hpp"

#include "core/recipe/document.hpp"
#include "core/recipe/mitigations.hpp"
#include "support/install.hpp"

namespace aorta {
namespace {

std::string read_answer(const Node& node) {
  const auto& text = node.as_text();
  const auto colon = std::min(text.find(':'), text.size());
  const auto kinds = names_of(FindingKind::sync);
  if (!enum_named<FindingKind>(text.substr(0, colon)) ||
      (colon < text.size() && !enum_named<FindingCase>(text.substr(colon + 1))))
    node.reject(
        text_of("'{}' is no kind of finding.{}", text, did_you_mean(text, Strings(kinds.begin(), kinds.end()))));
  return text;
}

Switch read_switch(const Node& entry) {
  if (!is_identifier(entry.key)) entry.reject("a switch's name is made of letters, digits and '_'");
  entry.allow_keys({"description", "env", "answers", "helps", "gpus", "rounding", "edit", "has_run"});
  const auto text = [&](const char* key) { return entry.find(key) != nullptr ? entry.require(key).as_text() : ""; };
  const auto list = [&](const char* key) {
    return entry.find(key) != nullptr ? entry.require(key).one_or_more() : std::vector<Node>();
  };
  Switch read{.name = entry.key,
              .description = text("description"),
              .env = read_variables(entry.require("env")),
              .edit = text("edit")};
  for (const auto& answer : list("answers")) read.answers.push_back(read_answer(answer));
  for (const auto& kind : list("helps")) read.helps.push_back(kind.as_text());
  if (const auto* gpus = entry.find("gpus")) read.gpus = gpus->as_choice({"nvidia", "amd"}) == "amd" ? "AMD" : "NVIDIA";
  if (const auto* rounding = entry.find("rounding")) read.changes_rounding = rounding->as_boolean();
  if (const auto* has_run = entry.find("has_run")) read.has_run = has_run->as_boolean();
  if (read.edit.empty()) read.edit = text_of("Set {}.", describe_variables(read.env));
  return read;
}

}  // namespace

bool Switch::answers_finding(const Finding& finding) const {
  const std::string kind = name_of(finding.kind);
  return contains(answers, kind) || contains(answers, kind + ":" + name_of(finding.observed.variety));
}

std::vector<Switch> read_switches(const Node& entries) {
  std::vector<Switch> all;
  for (const auto& entry : entries.members()) all.push_back(read_switch(entry));
  return all;
}

const std::vector<Switch>& built_in_switches() {
  static const auto all = read_switches(read_document(installed_path("share/aorta/switches.toml")).require("switches"));
  return all;
}

const Switch* first_switch_for(const Finding& finding) {
  const auto& all = built_in_switches();
  const auto found =
      std::ranges::find_if(all, [&](const Switch& each) { return each.gpus.empty() && each.answers_finding(finding); });
  return found != all.end() ? &*found : nullptr;
}

}  // namespace aorta
