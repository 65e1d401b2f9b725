#include "core/report/words/causes.hpp"

#include <cmath>

#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

std::string more_or_fewer(double change) {
  return text_of("{} {}", count_text(std::round(std::abs(change))), change > 0 ? "more" : "fewer");
}

// What follows the colon after a cause.
struct DetailWords {
  const char* per_step;  // " a step", or nothing

  std::string operator()(const causes::Launches& fact) const {
    return text_of("{} {}launches{}", more_or_fewer(fact.change), fact.kernel_class ? *fact.kernel_class + " " : "",
                   per_step);
  }

  std::string operator()(const causes::OneKernel& fact) const { return describe_kernel_change(fact.kernel); }

  std::string operator()(const causes::KernelClass& fact) const {
    return text_of("{} ones take {} against {}", fact.name, duration_text(fact.candidate_ns),
                   duration_text(fact.baseline_ns));
  }

  std::string operator()(const causes::ManyKernels& /*fact*/) const { return "spread over many"; }

  std::string operator()(const causes::Overlap& fact) const {
    return fact.is_hidden_now ? "compute now hides the same work" : "compute no longer hides the same work";
  }

  std::string operator()(const causes::Collective& fact) const { return short_kernel_name(fact.name, 60); }

  std::string operator()(const causes::Paging& fact) const {
    return text_of("the same {}{} now go through {} memory", bytes_text(fact.bytes), per_step,
                   fact.is_pageable_now ? "pageable" : "pinned");
  }

  std::string operator()(const causes::CopiedBytes& fact) const {
    return text_of("{} {}{}{}", bytes_text(std::abs(fact.change)), fact.change > 0 ? "more" : "less", per_step,
                   fact.copy ? ", " + *fact.copy : "");
  }

  std::string operator()(const causes::CopyRate& fact) const {
    return text_of("{}{} at {:.3g} GB/s against {:.3g}", bytes_text(fact.bytes), per_step, fact.candidate_gb_per_s,
                   fact.baseline_gb_per_s);
  }

  std::string operator()(const causes::Waits& fact) const {
    Strings words;
    if (const auto more = fact.change)
      words.push_back(text_of("{} {}{}", more_or_fewer(*more), std::abs(*more) < 1.5 ? "wait" : "waits", per_step));
    if (fact.place) words.push_back("in " + abbreviate(*fact.place, 70));
    return join(words, ", ");
  }

  std::string operator()(const causes::HostWork& fact) const { return "in " + abbreviate(fact.place, 80); }
};

struct HintWords {
  std::string operator()(const hints::FuseLaunches& /*fact*/) const { return "Fuse them, or capture them in a graph."; }

  std::string operator()(const hints::PinMemory& /*fact*/) const { return "Pin that memory."; }

  std::string operator()(const hints::UseLoaderWorkers& /*fact*/) const { return "Give the DataLoader workers."; }

  std::string operator()(const hints::AddMarkers& /*fact*/) const {
    return "No marker covers it; put one around the suspects.";
  }

  std::string operator()(const hints::AwaitedRank& fact) const {
    return text_of("The other ranks wait for rank {}.", fact.rank);
  }

  std::string operator()(const hints::RecordMore& fact) const {
    return advice_to_record_calls(fact.lacks_copies, fact.option);
  }
};

// "; its L2 Cache Hit Rate fell from 81% to 40%"
std::string describe_counters(const std::vector<CounterChange>& counters) {
  std::string text;
  for (const auto& moved : counters) {
    const auto amount = [&](double value) {
      return moved.unit == "%" ? text_of("{:.0f}%", value) : significant(value);
    };
    text += text_of("{} its {} {} from {} to {}{}", text.empty() ? ";" : ", and", moved.title,
                    moved.after > moved.before ? "rose" : "fell", amount(moved.before), amount(moved.after),
                    moved.unit == "%" || moved.unit.empty() ? "" : " " + moved.unit);
  }
  return text;
}

}  // namespace

std::string describe_kernel_change(const AttributedKernel& kernel) {
  const bool rose = kernel.delta_ns > 0;
  std::string how = text_of("which {}", name_of(kernel.change));
  if (kernel.replaces) {
    how = "which replaced " + short_kernel_name(*kernel.replaces, 80);
  } else if (kernel.change == ChangeKind::changed && kernel.from_calls_ns / kernel.delta_ns > 0.5) {
    how = rose ? "called more often" : "called less often";
  } else if (kernel.change == ChangeKind::changed) {
    how = rose ? "whose calls are slower" : "whose calls are faster";
  }
  return text_of("{}, {}{}", short_kernel_name(kernel.name, 80), how, describe_counters(kernel.counters));
}

std::string describe_causes(const Explanation& explanation, bool with_hint) {
  constexpr double least_share_told = 0.15;
  const auto& causes = explanation.causes;
  // Shares of well over 100% are true, and hard to read. Those of a hidden change would be taken for the recorded
  // one's.
  const bool by_shares = !explanation.hidden_change_ns && std::ranges::none_of(causes, [](const ExplainedCause& each) {
    return each.part.share > 1.1 || each.part.share <= -least_share_told;
  });
  Strings sentences;
  for (const auto& [part, detail, hint, module, operator_name] : causes) {
    const bool is_first = sentences.empty();
    if (!is_first && std::abs(part.share) < least_share_told) continue;
    const auto share = part.share > 0.995 ? "All" : text_of("{:.0f}%", 100 * part.share);
    const auto amount =
        by_shares ? share + (is_first ? " of that is" : " is") : signed_duration_text(part.change_ns) + " comes from";
    // More launches can lie behind two causes, and are told once.
    const bool is_new = detail && (is_first || to_json(detail) != to_json(causes.front().detail));
    const DetailWords words{explanation.time.is_of_a_step ? " a step" : ""};
    sentences.push_back(
        text_of("{} {}{}{}{}.", amount, words_for(part.cause), operator_name.empty() ? "" : " of " + operator_name,
                module.empty() ? "" : " in " + module, is_new ? ": " + std::visit(words, *detail) : ""));
  }
  if (with_hint && !causes.empty() && causes.front().hint)
    sentences.push_back(std::visit(HintWords(), *causes.front().hint));
  return join(sentences, " ");
}

std::vector<CauseEntry> cause_entries(const Explanation& explanation) {
  std::vector<CauseEntry> entries;
  for (const auto& cause : explanation.causes) {
    auto& entry = entries.emplace_back(CauseEntry{cause.part, to_value(cause.detail), to_value(cause.hint)});
    if (!cause.module.empty()) entry.detail.set("module", cause.module);
    if (!cause.operator_name.empty()) entry.detail.set("operator", cause.operator_name);
  }
  return entries;
}

}  // namespace aorta
