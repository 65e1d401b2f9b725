#include "core/report/explanation.hpp"

#include "core/judge/switch_review.hpp"
#include "core/recipe/switches.hpp"
#include "core/report/words/findings.hpp"
#include "core/report/words/switches.hpp"
#include "support/console.hpp"
#include "support/json.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

constexpr std::size_t widest_prose = 100;

std::string tried_text(const Value& document, std::size_t width) {
  const auto change = [](const Value& ratio) {
    if (!ratio.is_number()) return std::string(no_figure);
    const auto percent = std::lround(100 * (ratio.number() - 1));
    return text_of("{}{}%", percent > 0 ? "+" : "", percent);
  };
  Table table({"Switch", ">Predicted", ">Measured", "Outcome"});
  std::string edits;
  for (const auto& tried : document["tried"].items()) {
    table.add({tried["switch"].text(), change(tried["predicted_ratio"]), change(tried["ratio"]), tried["text"].text()});
    if (tried["kept"].boolean()) edits += wrap_words(printable("- " + tried["edit"].text()), width, 2);
  }
  auto text = wrap_words(document["speedup_text"].text(), width, 0) + (table.empty() ? "" : "\n" + table.to_text());
  if (!edits.empty())
    text += text_of("\nTo make that permanent:\n{}\nTo run the whole job that way today:\n  {}\n", edits,
                    printable(document["apply"].text()));
  return text + (edits.empty() ? "\n" : "\nWith those switches, this is left.\n");
}

void add_tried_switches(const Run& run, const SwitchReview& review, Value& document) {
  Value::Array tried;
  for (const auto& each : review.tried) {
    auto& entry = tried.emplace_back(to_value(each));
    entry.set("text", describe_tried_switch(each));
    entry.set("edit",
              describe_edit(each, *std::ranges::find(or_none(run.recipe.steering.switches), each.name, &Switch::name)));
  }
  // Advice that a switch has just tested must not be given as if it had not been.
  auto findings = document["findings"].items();
  for (auto& finding : findings) {
    const auto last =
        std::ranges::find(review.tried.rbegin(), review.tried.rend(), finding["switch"].text(), &TriedSwitch::name);
    if (last != review.tried.rend() && !last->is_kept())
      finding.set("fix",
                  text_of("{} The switch {} was tried for this, and not kept.", finding["fix"].text(), last->name));
  }
  document.set("findings", std::move(findings));
  const auto& leader = run.screened[review.leader].cell;
  const auto inverse = [](std::optional<double> ratio) { return ratio ? Value(1 / *ratio) : Value(); };
  Strings apply{"aorta", "apply", join(leader.mitigations, ",")};
  for (const auto& sidecar : run.manifest.recipe["labels"]["sidecars"].is_text()
                                 ? split(run.manifest.recipe["labels"]["sidecars"].text(), ":")
                                 : Strings())
    apply.insert(apply.end(), {"--mitigations-file", sidecar});
  apply.emplace_back("--");
  apply.insert(apply.end(), leader.command.begin(), leader.command.end());
  document.set("tried", std::move(tried));
  document.set("kept", leader.mitigations);
  document.set("speedup", review.leader == 0 ? Value(1.0) : inverse(or_none(review.outcome).ratio));
  document.set("speedup_low", inverse(or_none(review.outcome).high));
  document.set("speedup_high", inverse(or_none(review.outcome).low));
  document.set("speedup_text", describe_speed_up(review));
  document.set("apply", review.leader == 0 ? Value() : Value(shell_words(apply)));
}

}  // namespace

Value finding_entry(const Finding& finding) {
  auto entry = to_value(finding);
  const auto words = describe_finding(finding);
  const auto* remedy = first_switch_for(finding);
  entry.set("title", words.title);
  entry.set("text", words.evidence);
  entry.set("fix", words.fix);
  entry.set("switch", remedy != nullptr ? Value(remedy->name) : Value());
  return entry;
}

Value explanation_document(const Diagnosis& diagnosis) {
  Value document = Value::Object{
      {"schema_version", 1}, {"text", describe_outlook(diagnosis)}, {"limits", describe_limits(diagnosis)}};
  const auto facts = to_value(diagnosis);
  for (const auto& [key, value] : facts.members()) document.set(key, value);
  Value::Array findings;
  double before_ns = diagnosis.step.unprofiled_ns.value_or(0);
  for (const auto& finding : diagnosis.findings) {
    findings.emplace_back(finding_entry(finding)).set("gain_text", describe_gain(finding, before_ns));
    before_ns = finding.step_after_ns.value_or(0);
  }
  document.set("findings", std::move(findings));
  return document;
}

Value explanation_of_run(const Run& run) {
  if (!run.recipe.steering.switches) {
    const auto* diagnosis = run.cells.size() == 1 ? run.cells.front().diagnosis() : nullptr;
    return diagnosis != nullptr ? explanation_document(*diagnosis) : Value();
  }
  const auto review = review_switches(run);
  const auto* diagnosis = run.screened[review.leader].diagnosis();
  if (diagnosis == nullptr) return {};
  auto document = explanation_document(*diagnosis);
  add_tried_switches(run, review, document);
  return document;
}

std::string explanation_text(const Value& document) {
  const auto width = stdout_is_terminal() ? std::min(screen_width(), widest_prose) : widest_prose;
  auto text =
      (document["tried"].is_array() ? tried_text(document, width) : "") + wrap_words(document["text"].text(), width, 0);
  for (std::size_t number = 0; const auto& finding : document["findings"].items()) {
    const auto& gain = finding["gain_text"].text();
    text +=
        "\n" +
        wrap_words(printable(text_of("{}. {}{}.", ++number, finding["title"].text(), gain.empty() ? "" : ": " + gain)),
                   width, 3);
    text +=
        "   " + wrap_words(printable(text_of("{} {}", finding["text"].text(), finding["fix"].text())), width - 3, 3);
  }
  const auto limits = document["limits"].texts();
  return limits.empty() ? text : text + "\n" + wrap_words(join(limits, " "), width, 0);
}

}  // namespace aorta
