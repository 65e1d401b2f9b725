#include "core/judge/causes.hpp"

#include <algorithm>
#include <cmath>

#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {

namespace {

// What is to be said of one cause.
struct Detail {
  std::optional<std::string> name{};
  std::string text{};
  std::string hint{};
};

struct ContributorChange {
  Contributor before;
  Contributor after;

  double delta_ns() const {
    return after.cause == Cause::kernel ? after.total_ns - before.total_ns : after.exposed_ns - before.exposed_ns;
  }
};

std::string more_or_fewer(double change) {
  return text_of("{} {}", count_text(std::round(std::abs(change))), change > 0 ? "more" : "fewer");
}

class Explainer {
 public:
  Explainer(const Run& run, const TypicalTime& before, const TypicalTime& after,
            const std::vector<KernelChange>& changes)
      : run_(run), before_(before), after_(after), whole_changes_(changes), unit_(run.follows_steps ? " a step" : "") {}

  Detail detail_of(Cause cause, double change) const {
    switch (cause) {
      case Cause::kernel: return of_kernels(change);
      case Cause::communication: return of_communication(change);
      case Cause::copy: return of_copies(change);
      case Cause::sync: return of_waits(change);
      case Cause::launch:
        return {.text = launches_text(),
                .hint = change > 0 && launches_rose() ? "Fuse them, or capture them in a graph." : ""};
      case Cause::host: return of_host(change);
      case Cause::idle: break;
    }
    return {.text = launches_text(), .hint = advice_on_idle_time(*after_.median)};
  }

 private:
  // The one that moved furthest in the direction of `change`, if it accounts for much of that.
  std::optional<ContributorChange> chief(Cause cause, double change) const {
    std::optional<ContributorChange> found;
    const auto like = [](const Breakdown& time, const Contributor& model) {
      const auto own =
          std::ranges::find_if(time.contributors, [&](const Contributor& each) { return each.is_like(model); });
      return own != time.contributors.end()
                 ? *own
                 : Contributor{.cause = model.cause, .name = model.name, .pageable = model.pageable};
    };
    for (const auto* side : {&after_.mean, &before_.mean}) {
      for (const auto& each : side->contributors) {
        if (each.cause != cause) continue;
        const ContributorChange moved{like(before_.mean, each), like(after_.mean, each)};
        if (moved.delta_ns() / change > (found ? found->delta_ns() / change : 0.3)) found = moved;
      }
    }
    return found;
  }

  bool launches_rose() const { return after_.mean.launches > 1.1 * before_.mean.launches; }

  std::string launches_text() const {
    const double change = after_.mean.launches - before_.mean.launches;
    if (std::abs(change) < std::max(1.0, 0.1 * before_.mean.launches)) return "";
    const auto most = chief_by_calls(change);
    return text_of("{} {}launches{}", more_or_fewer(most ? most->second : change), most ? most->first + " " : "",
                   unit_);
  }

  // The class that has most of a change in the number of launches, and its own change.
  std::optional<std::pair<std::string, double>> chief_by_calls(double change) const {
    NamedList<double> calls;
    for (const auto& [side, sign] : {std::pair(&after_.mean, 1), std::pair(&before_.mean, -1)}) {
      for (const auto& each : side->contributors) {
        if (each.cause == Cause::kernel && each.name != "other") entry_named(calls, each.name) += sign * each.calls;
      }
    }
    const auto most = std::ranges::find_if(calls, [&](const Named<double>& each) { return each.value / change > 0.7; });
    return most != calls.end() ? std::optional(std::pair(most->name, most->value)) : std::nullopt;
  }

  Detail of_kernels(double change) const {
    const auto of_class = chief(Cause::kernel, change);
    const double calls = of_class ? of_class->after.calls - of_class->before.calls : 0;
    auto changes =
        run_.follows_steps ? attribute_change(before_.step_kernels, after_.step_kernels, run_.kernels) : whole_changes_;
    const auto top =
        std::ranges::find_if(changes, [&](const KernelChange& each) { return each.delta_ns() / change > 0.5; });
    constexpr double many_launches = 10;
    const bool is_by_count = of_class && of_class->after.name != "other" && calls * change > 0 &&
                             std::abs(calls) >= std::max(many_launches, 0.2 * of_class->before.calls);
    if (is_by_count) {
      return {top != changes.end() ? run_.kernels[top->kernel] : of_class->after.name,
              text_of("{} {} launches{}", more_or_fewer(calls), of_class->after.name, unit_)};
    }
    if (top != changes.end()) {
      const auto whole = std::ranges::find(whole_changes_, top->kernel, &KernelChange::kernel);
      if (whole != whole_changes_.end()) top->counters = whole->counters;
      return {run_.kernels[top->kernel], describe_kernel_change(run_, *top)};
    }
    if (!of_class) return {.text = "spread over many"};
    return {of_class->after.name,
            text_of("{} ones take {} against {}", of_class->after.name, duration_text(of_class->after.total_ns),
                    duration_text(of_class->before.total_ns))};
  }

  static Contributor sum_of(const Breakdown& time, Cause cause, bool only_pageable = false) {
    Contributor sum;
    for (const auto& each : time.contributors) {
      if (each.cause != cause || (only_pageable && !each.pageable)) continue;
      sum.total_ns += each.total_ns;
      sum.bytes += each.bytes;
    }
    return sum;
  }

  std::optional<std::string> overlap_text(Cause cause, double change) const {
    if ((sum_of(after_.mean, cause).total_ns - sum_of(before_.mean, cause).total_ns) / change > 0.5)
      return std::nullopt;
    return change > 0 ? "compute no longer hides the same work" : "compute now hides the same work";
  }

  Detail of_communication(double change) const {
    const auto moved = chief(Cause::communication, change);
    Detail detail{moved ? std::optional(moved->after.name) : std::nullopt};
    detail.text =
        overlap_text(Cause::communication, change).value_or(moved ? short_kernel_name(moved->after.name, 60) : "");
    if (const auto rank = after_.median->awaited_rank; rank && change > 0)
      detail.hint = text_of("The other ranks wait for rank {}.", *rank);
    return detail;
  }

  Detail of_copies(double change) const {
    const auto moved = chief(Cause::copy, change);
    Detail detail{moved ? std::optional(label_of(moved->after)) : std::nullopt};
    const auto before = sum_of(before_.mean, Cause::copy);
    const auto after = sum_of(after_.mean, Cause::copy);
    const double more_bytes = after.bytes - before.bytes;
    const double more_pageable =
        sum_of(after_.mean, Cause::copy, true).bytes - sum_of(before_.mean, Cause::copy, true).bytes;
    const bool is_same_bytes = std::abs(more_bytes) <= 0.1 * before.bytes;
    const bool is_by_paging = more_pageable * change > 0 && std::abs(more_pageable) > 0.2 * after.bytes;
    if (is_by_paging && change > 0) detail.hint = "Pin that memory.";
    if (is_by_paging && is_same_bytes) {
      detail.text = text_of("the same {}{} now go through {} memory", bytes_text(std::abs(more_pageable)), unit_,
                            change > 0 ? "pageable" : "pinned");
    } else if (!is_same_bytes && more_bytes * change > 0) {
      detail.text = text_of("{} {}{}{}", bytes_text(std::abs(more_bytes)), change > 0 ? "more" : "less", unit_,
                            moved ? ", " + label_of(moved->after) : "");
    } else if (const auto overlap = overlap_text(Cause::copy, change)) {
      detail.text = *overlap;
    } else if (before.bytes > 0 && after.bytes > 0) {
      detail.text = text_of("{}{} at {:.3g} GB/s against {:.3g}", bytes_text(after.bytes), unit_,
                            after.bytes / after.total_ns, before.bytes / before.total_ns);
    }
    return detail;
  }

  Detail of_waits(double change) const {
    const auto moved = chief(Cause::sync, change);
    const double more = after_.mean.waits - before_.mean.waits;
    Strings words;
    if (more * change > 0 && std::abs(more) >= 0.5)
      words.push_back(text_of("{} {}{}", more_or_fewer(more), std::abs(more) < 1.5 ? "wait" : "waits", unit_));
    if (moved) words.push_back("in " + abbreviate(moved->after.name, 70));
    return {moved ? std::optional(moved->after.name) : std::nullopt, join(words, ", ")};
  }

  Detail of_host(double change) const {
    const auto moved = chief(Cause::host, change);
    if (!moved) return {.hint = change > 0 ? "No marker covers it; put one around the suspects." : ""};
    const auto& name = moved->after.name;
    return {name, "in " + abbreviate(name, 80),
            change > 0 && has_text(name, "_SingleProcessDataLoaderIter") ? "Give the DataLoader workers." : ""};
  }

  const Run& run_;
  const TypicalTime& before_;
  const TypicalTime& after_;
  const std::vector<KernelChange>& whole_changes_;
  const char* unit_;
};

// "; its L2 Cache Hit Rate fell from 81% to 40%"
std::string describe_counters(const KernelChange& change) {
  std::string text;
  for (const auto& moved : change.counters) {
    const auto amount = [&](double value) {
      return moved.unit == "%" ? text_of("{:.0f}%", value) : significant(value);
    };
    text += text_of("{} its {} {} from {} to {}{}", text.empty() ? ";" : ", and", moved.title,
                    moved.after > moved.before ? "rose" : "fell", amount(moved.before), amount(moved.after),
                    moved.unit == "%" || moved.unit.empty() ? "" : " " + moved.unit);
  }
  return text;
}

// A part stands out if it moved by three standard errors, or more where few trials give those, and by enough to matter.
bool stands_out(Cause cause, const TypicalTime& before, const TypicalTime& after) {
  const double change = std::abs(after.mean.parts[cause] - before.mean.parts[cause]);
  const double errors = std::min(before.trials, after.trials) == 2 ? 4.3 : 3;
  return change > errors * std::hypot(before.errors[cause], after.errors[cause]) &&
         change > 0.005 * before.mean.parts.total() &&
         change > 0.03 * std::abs(after.mean.parts.total() - before.mean.parts.total());
}

}  // namespace

std::string describe_kernel_change(const Run& run, const KernelChange& change) {
  const auto name = [&](std::uint32_t kernel) { return short_kernel_name(run.kernels[kernel], 80); };
  const bool rose = change.delta_ns() > 0;
  std::string how = text_of("which {}", name_of(change.kind()));
  if (change.replaces) {
    how = "which replaced " + name(*change.replaces);
  } else if (change.kind() == ChangeKind::changed) {
    const bool by_calls = change.from_calls_ns() / change.delta_ns() > 0.5;
    how = by_calls ? (rose ? "called more often" : "called less often")
                   : (rose ? "whose calls are slower" : "whose calls are faster");
  }
  return text_of("{}, {}{}", name(change.kernel), how, describe_counters(change));
}

Explanation explain_change(const Run& run, const TypicalTime& before, const TypicalTime& after,
                           const std::vector<KernelChange>& changes) {
  const double total = after.mean.parts.total() - before.mean.parts.total();
  Explanation found{{run.follows_steps, before.mean.parts.total(), after.mean.parts.total(), total}};
  if (std::abs(total) <= run.recipe.judging.threshold * found.time.baseline_ns) return found;
  // Idle time that only one side can give a cause is compared as a whole.
  auto sides = std::array{before, after};
  for (auto& side :
       before.median->has_api_calls != after.median->has_api_calls ? std::span(sides) : std::span<TypicalTime>()) {
    for (const auto cause : {Cause::sync, Cause::launch, Cause::host}) {
      side.mean.parts[Cause::idle] += std::exchange(side.mean.parts[cause], 0);
      side.errors[Cause::idle] += side.errors[cause];
    }
  }
  for (const auto cause : all_causes) {
    const double change = sides[1].mean.parts[cause] - sides[0].mean.parts[cause];
    if (!stands_out(cause, sides[0], sides[1])) continue;
    found.causes.push_back({cause, std::nullopt, change, change / total});
    found.time.unexplained_ns -= change;
  }
  std::ranges::stable_sort(found.causes, std::greater(),
                           [](const CauseShare& each) { return std::abs(each.change_ns); });

  const Explainer explainer(run, before, after, changes);
  // Shares of over 100% are true, and hard to read.
  const bool by_shares = std::ranges::none_of(
      found.causes, [](const CauseShare& each) { return each.share > 1.1 || each.share <= -0.15; });
  std::string hint;
  std::string first_detail;
  for (auto& each : found.causes) {
    const auto detail = explainer.detail_of(each.cause, each.change_ns);
    each.name = detail.name;
    const bool is_first = found.text.empty();
    if (!is_first && std::abs(each.share) < 0.15) continue;
    const auto amount = !by_shares ? signed_duration_text(each.change_ns)
                                   : (each.share > 0.995 ? "All" : text_of("{:.0f}%", 100 * each.share));
    const auto* verb = !by_shares ? "comes from" : (is_first ? "of that is" : "is");
    found.text += text_of("{}{} {} {}{}.", is_first ? "" : " ", amount, verb, words_for(each.cause),
                          detail.text.empty() || detail.text == first_detail ? "" : ": " + detail.text);
    if (is_first) std::tie(first_detail, hint) = std::tie(detail.text, detail.hint);
  }
  if (!hint.empty()) found.text += " " + hint;
  return found;
}

}  // namespace aorta
