#include "core/report/words/history.hpp"

#include "core/report/words/causes.hpp"
#include "core/report/words/figures.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

std::string subject_of(const LastingChange& change) {
  return change.kind == ChangeOrigin::kernel ? short_kernel_name(change.metric.name, 60) : noun_of(change.metric);
}

std::string describe_differences(const std::vector<EnvironmentDifference>& differences) {
  constexpr std::string_view library = "stack.";
  Strings texts;
  for (const auto& [name, old, now] : differences)
    texts.push_back(text_of("{} ({} to {})", name.starts_with(library) ? name.substr(library.size()) : name,
                            abbreviate(old, 50), abbreviate(now, 50)));
  return text_of("What changed with it: {}.", list_words(texts, 4));
}

// What follows the cell's name.
struct StandingWords {
  const Standing& standing;
  const History& history;

  std::string operator()(const standings::AgainstUsualLevel& fact) const {
    const auto& objective = history.objective;
    return text_of(
        "is {} the usual level of the {} before it: {} {}{}.",
        is_decided(standing.verdict) ? text_of("{} than", verdict_words(standing.verdict, objective)) : "in line with",
        count_of(fact.runs_at_level, "run"), noun_of(objective), change_text(standing.ratio, {}, {}),
        fact.noise ? text_of(", where runs vary by {:.1f}%", 100 * *fact.noise) : "");
  }

  std::string operator()(const standings::FailsMore& fact) const {
    return text_of("passed {}, against {} of {} before.", of_trials(fact.passed), fact.passed_before.events,
                   fact.passed_before.trials);
  }

  std::string operator()(const standings::NoFigure& fact) const {
    return text_of("gave no {}{}.", history.objective.name, fact.had_one_before ? ", which earlier runs did" : "");
  }

  std::string operator()(const standings::TooFewRuns& fact) const {
    return text_of("is not judged: that takes {} earlier runs on the same hardware, and it has {}.", fact.needed,
                   fact.earlier_runs);
  }

  std::string operator()(const standings::LessWork& fact) const {
    return text_of("looks better, but did less work: it printed {:g} against the {:g} steps of the run before.",
                   fact.steps, fact.steps_before);
  }

  std::string operator()(const standings::LastingRegression& fact) const {
    const auto& change = history.changes.at(fact.change);
    return text_of("shows a lasting regression: {} {} since {}.", subject_of(change), change_text(change.ratio, {}, {}),
                   history.runs[change.before].name);
  }
};

}  // namespace

std::string describe_lasting_change(const LastingChange& change, const History& history) {
  const auto& before = history.runs[change.before];
  const auto& run = history.runs[change.at];
  Strings sentences{text_of("{} ({:.10}): in {}, {} {} from {} to {} ({}).", run.name, run.time, change.cell,
                            subject_of(change), change.new_level > change.old_level ? "rose" : "fell",
                            significant(change.old_level), with_unit(change.new_level, change.metric),
                            change_text(change.ratio, {}, {}))};
  if (change.is_drift) sentences.push_back(text_of("It drifted there little by little, since {}.", before.name));
  if (change.kind == ChangeOrigin::hardware)
    sentences.push_back(text_of("The hardware changed there, from {} to {}, so this says nothing of the code.",
                                before.hardware, run.hardware));
  if (change.explanation) sentences.push_back(describe_causes(*change.explanation));
  if (const auto& kernel = or_none(change.chief_kernel).kernel)
    sentences.push_back(text_of("GPU time is {}, chiefly from {}.", change_text(change.gpu_time_ratio, {}, {}),
                                describe_kernel_change(*kernel)));
  if (!change.differences.empty()) sentences.push_back(describe_differences(change.differences));
  if (change.bisectable == Bisectable::no_commit) sentences.emplace_back("The runs record no commit to bisect.");
  if (change.bisectable == Bisectable::same_commit) sentences.emplace_back("The commit is the same on both sides.");
  if (change.bisectable == Bisectable::uncommitted_changes)
    sentences.emplace_back("The checkout had uncommitted changes.");
  return join(sentences, " ");
}

std::string describe_standing(const Standing& standing, const History& history) {
  return text_of("{} {}", standing.cell, std::visit(StandingWords{standing, history}, standing.reason));
}

}  // namespace aorta
