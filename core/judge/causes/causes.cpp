#include "core/judge/causes/causes.hpp"

#include "core/judge/thresholds.hpp"
#include "core/measure/kernel_classes.hpp"

#include <algorithm>
#include <cmath>

namespace aorta {

namespace {

struct ContributorChange {
  Contributor before;
  Contributor after;

  double delta_ns() const {
    return after.cause == Cause::kernel ? after.total_ns - before.total_ns : after.exposed_ns - before.exposed_ns;
  }
};

// Looks into one part of a change in time, such as the copies, for what lies behind it and what would help.
class Explainer {
 public:
  Explainer(const Run& run, const TypicalTime& before, const TypicalTime& after,
            const std::vector<KernelChange>& changes)
      : run_(run), before_(before), after_(after), whole_changes_(changes) {}

  void look_into(ExplainedCause& cause) const {
    switch (cause.part.cause) {
      case Cause::kernel: return of_kernels(cause);
      case Cause::communication: return of_communication(cause);
      case Cause::copy: return of_copies(cause);
      case Cause::sync: return of_waits(cause);
      case Cause::launch: return of_launches(cause);
      case Cause::host: return of_host(cause);
      case Cause::idle: break;
    }
    cause.detail = change_in_launches();
    const auto& timeline = *after_.median;
    if (!timeline.has_api_calls) cause.hint = hints::RecordMore{!timeline.has_copies, timeline.advice};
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
        if (moved.delta_ns() / change > (found ? found->delta_ns() / change : thresholds::chief_contributor_share))
          found = moved;
      }
    }
    return found;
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

  std::optional<causes::Detail> change_in_launches() const {
    const double change = after_.mean.launches - before_.mean.launches;
    if (std::abs(change) < std::max(1.0, thresholds::least_change_in_count * before_.mean.launches))
      return std::nullopt;
    NamedList<double> by_class;
    for (const auto& [side, sign] : {std::pair(&after_.mean, 1), std::pair(&before_.mean, -1)}) {
      for (const auto& each : side->contributors) {
        if (each.cause == Cause::kernel && each.name != "other") entry_named(by_class, each.name) += sign * each.calls;
      }
    }
    const auto most = std::ranges::find_if(
        by_class, [&](const Named<double>& each) { return each.value / change > thresholds::chief_class_of_launches; });
    return most != by_class.end() ? causes::Launches{most->value, most->name} : causes::Launches{change};
  }

  void of_launches(ExplainedCause& cause) const {
    cause.detail = change_in_launches();
    const bool are_more = after_.mean.launches > (1 + thresholds::least_change_in_count) * before_.mean.launches;
    if (cause.part.change_ns > 0 && are_more) cause.hint = hints::FuseLaunches();
  }

  void of_kernels(ExplainedCause& cause) const {
    const double change = cause.part.change_ns;
    const auto of_class = chief(Cause::kernel, change);
    auto changes =
        run_.follows_steps ? attribute_change(before_.step_kernels, after_.step_kernels, run_.kernels) : whole_changes_;
    // A kernel that went is no gain if others of its class took its place.
    const auto top = std::ranges::find_if(changes, [&](const KernelChange& each) {
      return each.delta_ns() / change > thresholds::majority &&
             (!of_class || class_of_kernel(run_.kernels[each.kernel]) == of_class->after.name);
    });
    if (of_class) cause.part.name = of_class->after.name;
    if (top != changes.end()) cause.part.name = run_.kernels[top->kernel];

    const double calls = of_class ? of_class->after.calls - of_class->before.calls : 0;
    if (of_class && of_class->after.name != "other" && calls * change > 0 &&
        std::abs(calls) >=
            std::max(thresholds::telling_launches, thresholds::telling_change_in_count * of_class->before.calls)) {
      cause.detail = causes::Launches{calls, of_class->after.name};
    } else if (top != changes.end()) {
      const auto whole = std::ranges::find(whole_changes_, top->kernel, &KernelChange::kernel);
      if (whole != whole_changes_.end()) top->counters = whole->counters;
      cause.detail = causes::OneKernel{named_change(run_, *top, change)};
    } else if (of_class) {
      cause.detail = causes::KernelClass{of_class->after.name, of_class->before.total_ns, of_class->after.total_ns};
    } else {
      cause.detail = causes::ManyKernels();
    }
  }

  // Whether the work takes about as long as before, so that the change is in how much of it kernels hide.
  bool is_change_in_overlap(const CauseShare& part) const {
    const double in_total = sum_of(after_.mean, part.cause).total_ns - sum_of(before_.mean, part.cause).total_ns;
    return in_total / part.change_ns <= thresholds::majority;
  }

  void of_communication(ExplainedCause& cause) const {
    const double change = cause.part.change_ns;
    if (const auto moved = chief(Cause::communication, change)) {
      cause.part.name = moved->after.name;
      cause.detail = causes::Collective{moved->after.name};
    }
    if (is_change_in_overlap(cause.part)) cause.detail = causes::Overlap{change < 0};
    if (const auto rank = after_.median->awaited_rank; rank && change > 0) cause.hint = hints::AwaitedRank{*rank};
  }

  void of_copies(ExplainedCause& cause) const {
    const double change = cause.part.change_ns;
    if (const auto moved = chief(Cause::copy, change)) cause.part.name = label_of(moved->after);
    const auto before = sum_of(before_.mean, Cause::copy);
    const auto after = sum_of(after_.mean, Cause::copy);
    const double more_bytes = after.bytes - before.bytes;
    const double more_pageable =
        sum_of(after_.mean, Cause::copy, true).bytes - sum_of(before_.mean, Cause::copy, true).bytes;
    const bool is_same_bytes = std::abs(more_bytes) <= thresholds::least_change_in_count * before.bytes;
    const bool is_by_paging =
        more_pageable * change > 0 && std::abs(more_pageable) > thresholds::telling_change_in_count * after.bytes;
    if (is_by_paging && change > 0) cause.hint = hints::PinMemory();
    if (is_by_paging && is_same_bytes) {
      cause.detail = causes::Paging{std::abs(more_pageable), change > 0};
    } else if (!is_same_bytes && more_bytes * change > 0) {
      cause.detail = causes::CopiedBytes{more_bytes, cause.part.name};
    } else if (is_change_in_overlap(cause.part)) {
      cause.detail = causes::Overlap{change < 0};
    } else if (before.bytes > 0 && after.bytes > 0) {
      cause.detail = causes::CopyRate{after.bytes, before.bytes / before.total_ns, after.bytes / after.total_ns};
    }
  }

  void of_waits(ExplainedCause& cause) const {
    const double change = cause.part.change_ns;
    if (const auto moved = chief(Cause::sync, change)) cause.part.name = moved->after.name;
    const double more = after_.mean.waits - before_.mean.waits;
    const bool are_more_or_fewer = more * change > 0 && std::round(more) != 0;
    if (are_more_or_fewer || cause.part.name)
      cause.detail = causes::Waits{are_more_or_fewer ? std::optional(more) : std::nullopt, cause.part.name};
  }

  void of_host(ExplainedCause& cause) const {
    const bool grew = cause.part.change_ns > 0;
    const auto moved = chief(Cause::host, cause.part.change_ns);
    if (!moved && grew) cause.hint = hints::AddMarkers();
    if (!moved) return;
    const auto& place = cause.part.name.emplace(moved->after.name);
    cause.detail = causes::HostWork{place};
    if (grew && has_text(place, "_SingleProcessDataLoaderIter")) cause.hint = hints::UseLoaderWorkers();
  }

  const Run& run_;
  const TypicalTime& before_;
  const TypicalTime& after_;
  const std::vector<KernelChange>& whole_changes_;
};

bool stands_out(Cause cause, const TypicalTime& before, const TypicalTime& after) {
  const double change = std::abs(after.mean.parts[cause] - before.mean.parts[cause]);
  const double errors = std::min(before.trials, after.trials) == 2 ? thresholds::cause_standard_errors_of_two_trials
                                                                   : thresholds::cause_standard_errors;
  return change > errors * std::hypot(before.errors[cause], after.errors[cause]) &&
         change > thresholds::least_cause_of_time * before.mean.parts.total() &&
         change > thresholds::least_cause_of_change * std::abs(after.mean.parts.total() - before.mean.parts.total());
}

TypicalTime with_idle_time_as_one_part(TypicalTime time) {
  for (const auto cause : {Cause::sync, Cause::launch, Cause::host}) {
    time.mean.parts[Cause::idle] += std::exchange(time.mean.parts[cause], 0);
    time.errors[Cause::idle] += time.errors[cause];
  }
  return time;
}

}  // namespace

Explanation explain_change(const Run& run, const TypicalTime& before, const TypicalTime& after,
                           const std::vector<KernelChange>& changes, double unprofiled_change_ns) {
  const double recorded = after.mean.parts.total() - before.mean.parts.total();
  Explanation found{{run.follows_steps, before.mean.parts.total(), after.mean.parts.total(), recorded}};
  const double least_ns = run.recipe.judging.threshold * found.time.baseline_ns;
  if (std::abs(unprofiled_change_ns) > least_ns && (unprofiled_change_ns > 0 ? recorded : -recorded) <= least_ns)
    found.hidden_change_ns = unprofiled_change_ns;
  const double total = found.hidden_change_ns.value_or(recorded);
  if (std::abs(total) <= least_ns) return found;
  // Only API calls tell why a GPU was idle. If one side lacks them, idle time is compared as a whole.
  const bool are_alike = before.median->has_api_calls == after.median->has_api_calls;
  const auto old = are_alike ? before : with_idle_time_as_one_part(before);
  const auto now = are_alike ? after : with_idle_time_as_one_part(after);
  const Explainer explainer(run, before, after, changes);
  for (const auto cause : all_causes) {
    if (!stands_out(cause, old, now)) continue;
    const double change = now.mean.parts[cause] - old.mean.parts[cause];
    explainer.look_into(found.causes.emplace_back(ExplainedCause{{cause, std::nullopt, change, change / total}}));
    found.time.unexplained_ns -= change;
  }
  std::ranges::stable_sort(found.causes, std::greater(),
                           [](const ExplainedCause& each) { return std::abs(each.part.change_ns); });
  if (found.hidden_change_ns)
    std::ranges::stable_partition(found.causes, [](const ExplainedCause& each) { return each.part.share > 0; });
  return found;
}

}  // namespace aorta
