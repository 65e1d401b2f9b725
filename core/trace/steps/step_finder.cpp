#include "core/trace/steps/step_finder.hpp"

#include "core/model/steps.hpp"
#include "support/averages.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_steps_told_apart = 50'000;

std::vector<std::size_t> counted_of_kind(const StepEdges& steps, std::size_t kind) {
  auto found = steps.counted();
  std::erase_if(found, [&](std::size_t step) { return steps.kind_of(step) != kind; });
  return found;
}

// The steps of that kind that belong to the warm-up.
std::vector<std::size_t> cold_steps(const StepEdges& steps, std::size_t kind) {
  auto own = counted_of_kind(steps, kind);
  std::vector<double> lengths;
  lengths.reserve(own.size());
  for (const auto step : own) lengths.push_back(static_cast<double>(steps.length_ns(step)));
  own.resize(own.empty() ? 0 : find_steady_steps(lengths).warmup);
  return own;
}

// A prefill's length goes by its prompts, so only the decoding can show a warm-up.
void leave_out_cold_decoding(StepEdges& steps) {
  const auto& names = steps.kinds.names;
  const auto decode = static_cast<std::size_t>(std::ranges::find(names, name_of(ServingPhase::decode)) - names.begin());
  for (const auto step : cold_steps(steps, decode)) steps.skip(step);
}

// A kind of step that comes at even intervals must have its true share among the steady ones.
void keep_whole_cycles(StepEdges& steps) {
  std::vector<std::size_t> rare;
  for (std::size_t step = 0; step < steps.steady_to; ++step) {
    if (steps.kind_of(step) == 1) rare.push_back(step);
  }
  if (rare.size() < 2) return;
  const auto cycle = rare[1] - rare[0];
  const auto is_uneven = [&](std::size_t one, std::size_t next) { return next - one != cycle; };
  const auto steady = steps.steady_to - steps.steady_from;
  if (std::ranges::adjacent_find(rare, is_uneven) != rare.end() || steady < cycle) return;
  steps.cycle = cycle;
  steps.steady_to -= steady % cycle;
}

// What comes before the first usual step is start-up, unless its like comes back.
void leave_out_warmup(StepEdges& steps) {
  const auto usual = counted_of_kind(steps, 0);
  if (usual.empty()) return;
  if (const auto cold = cold_steps(steps, 0); !cold.empty()) steps.steady_from = cold.back() + 1;
  std::map<std::size_t, std::size_t> last_of_kind;
  for (const auto step : steps.counted()) last_of_kind[steps.kind_of(step)] = step;
  while (steps.steady_from < usual.front() && last_of_kind[steps.kind_of(steps.steady_from)] < usual.front())
    ++steps.steady_from;
  keep_whole_cycles(steps);
}

// A recording can end in the middle of a step.
bool ends_in_part_of_a_step(const StepEdges& steps, const std::vector<double>& launches) {
  std::vector<double> alike;
  for (std::size_t step = 0; step + 1 < launches.size(); ++step) {
    if (steps.kind_of(step) == steps.kind_of(launches.size() - 1)) alike.push_back(launches[step]);
  }
  if (alike.empty() && steps.kinds.are_marked) return false;
  return launches.size() > 2 && launches.back() < 0.8 * median_of(alike.empty() ? launches : alike);
}

}  // namespace

std::vector<std::size_t> StepEdges::counted() const {
  std::vector<std::size_t> steps;
  for (auto step = steady_from; step < steady_to; ++step) {
    if (counts(step)) steps.push_back(step);
  }
  return steps;
}

void StepEdges::skip(std::size_t step) {
  is_skipped.resize(count());
  is_skipped[step] = true;
}

void StepFinder::describe_step(const GpuEvent& event, const Origin& origin) {
  if (origin.step >= most_steps_told_apart) return;
  if (origin.step >= contents_.size()) contents_.resize(origin.step + 1);
  auto& content = event.is_copy ? copies_ : contents_[origin.step];
  const auto index = meanings_->class_of(event);
  if (!event.is_copy) {
    content.launches[0] += copies_.launches[0];
    content.ns[0] += copies_.ns[0];
    content.signature += std::exchange(copies_, {}).signature;
  }
  ++content.launches.at(index);
  content.ns.at(index) += static_cast<float>(event.length_ns);
  content.signature += event.name * event.name * 0x9E3779B9U;
  content.phase = std::max(content.phase, origin.phase);
}

// A step ends with its last kernel. Its first says less: on another stream, that may start while an earlier step runs.
void StepFinder::add_to_its_step(const GpuEvent& event, Cause work, const Origin* origin) {
  const bool is_inside = origin != nullptr && origin->step > 0 && origin->is_in_step;
  if (is_inside) describe_step(event, *origin);
  process_ = event.process;
  if (work == Cause::copy) {
    if (is_inside) marked_copies_end_ns_ = std::max(marked_copies_end_ns_, event.end_ns());
    return;
  }
  // A launch from before the recording began has no record, and an earlier id.
  const bool is_earlier = !is_marked() || (event.correlation != 0 && event.correlation < least_marked_correlation_);
  if (origin == nullptr && !is_earlier) return;
  const std::size_t step = origin != nullptr ? origin->step : 0;
  if (step >= marked_.size()) marked_.resize(step + 1);
  auto& marked = marked_[step];
  marked.end_ns = std::max(marked.end_ns, event.end_ns());
  ++marked.launches;
  if (!is_inside) return;
  marked.inside_end_ns = std::max(marked.inside_end_ns, event.end_ns());
  ++marked.inside_launches;
  marked.marker = {origin->step_start_ns, origin->step_end_ns};
  least_marked_correlation_ = std::min(least_marked_correlation_, event.correlation);
}

void StepFinder::add(const GpuEvent& event, Cause work, const Origin* origin) {
  if (!first_start_ns_) first_start_ns_ = kernels_end_ns_ = event.start_ns;
  add_to_its_step(event, work, origin);
  if (work == Cause::copy || is_marked()) return;
  computes_ |= work == Cause::kernel;
  if (launches_.size() == 2 * most_launches_)
    launches_.erase(launches_.begin(), launches_.begin() + static_cast<std::ptrdiff_t>(most_launches_));
  launches_.push_back({event.start_ns, kernels_end_ns_, static_cast<std::uint32_t>(event.length_ns / 1000),
                       static_cast<std::uint32_t>(event.correlation), event.name});
  kernels_end_ns_ = std::max(kernels_end_ns_, event.end_ns());
}

StepEdges StepFinder::by_markers(const Window& window, const LostLaunches& lost) {
  while (marked_.back().inside_launches == 0) marked_.pop_back();
  // What follows the last marker is no part of a step.
  marked_.back().end_ns = marked_.back().inside_end_ns;
  marked_.back().launches = marked_.back().inside_launches;
  StepEdges steps{StepOrigin::markers, {first_start_ns_.value_or(0)}};
  std::vector<double> launches;
  std::vector<StepContent> contents;
  std::vector<std::size_t> others;  // stretches of work between the steps
  std::vector<std::size_t> damaged;
  contents_.resize(std::min(marked_.size(), most_steps_told_apart));
  const auto begin_step = [&](std::size_t number) {
    steps.edges_ns.push_back(steps.edges_ns.back());
    steps.markers.push_back(marked_[number].marker);
    launches.push_back(marked_[number].launches);
    if (number < contents_.size()) contents.push_back(contents_[number]);
  };
  const auto reach = [&](std::int64_t end_ns) { steps.edges_ns.back() = std::max(steps.edges_ns.back(), end_ns); };
  // Work that follows every chosen marker is the rest of its step. Work that follows only some is another kind of step.
  const auto is_followed = [](const Marked& each) {
    return each.inside_launches > 0 && each.launches > each.inside_launches;
  };
  const bool skips_others =
      window.marker && 5 * std::ranges::count_if(marked_, is_followed) < 4 * (std::ssize(marked_) - 2);
  for (std::size_t number = 0; number < marked_.size(); ++number) {
    const auto& marked = marked_[number];
    if (marked.inside_launches > 0) begin_step(number);
    const auto lacks_records = [&](std::size_t step) { return lost.steps.contains({process_, step}); };
    // A step that has lost all its kernels is joined to the next.
    if (marked.inside_launches > 0 &&
        (lacks_records(number) || (number > 0 && marked_[number - 1].launches == 0 && lacks_records(number - 1))))
      damaged.push_back(steps.count() - 1);
    if (skips_others && is_followed(marked)) {
      reach(marked.inside_end_ns);
      others.push_back(steps.count());
      begin_step(number);
    }
    reach(marked.end_ns);
  }
  // Of several steps, each has the copies that end the one before it.
  if (steps.count() == 1) reach(marked_copies_end_ns_);
  steps.steady_to = steps.count();
  if (contents.size() == steps.count()) steps.kinds = find_step_kinds(contents, meanings_->class_names());
  if (ends_in_part_of_a_step(steps, launches)) --steps.steady_to;
  for (const auto step : others) steps.skip(step);
  if (damaged.size() + others.size() + 1 < steps.steady_to) {
    for (const auto step : damaged) steps.skip(step);
  }
  return steps;
}

StepEdges StepFinder::by_pattern() const {
  StepEdges steps{.source = StepOrigin::pattern};
  for (const auto at : find_step_pattern(launches_)) {
    steps.edges_ns.push_back(at < launches_.size() ? std::min(launches_[at].earlier_end_ns, launches_[at].start_ns)
                                                   : kernels_end_ns_);
  }
  steps.steady_to = steps.count();
  return steps;
}

StepEdges StepFinder::finish(const Window& window, const LostLaunches& lost) {
  // Collectives alone repeat many times in one step.
  if (!is_marked() && (window.marker || !computes_)) return {};
  auto steps = is_marked() ? by_markers(window, lost) : by_pattern();
  launches_ = decltype(launches_)();
  if (steps.count() == 0) return steps;
  if (window.first_step > 0) {
    steps.steady_from = std::min(window.first_step - 1, steps.count());
    steps.steady_to = std::min(window.last_step, steps.count());
    return steps;
  }
  // Nothing says how long the GPU had waited for the first step of all.
  const bool is_sole_of_its_phase = steps.kinds.are_marked && counted_of_kind(steps, 0).size() == 1;
  if (steps.edges_ns.front() == first_start_ns_ && steps.counted().size() > 1 && !is_sole_of_its_phase)
    steps.steady_from = 1;
  steps.kinds.are_marked ? leave_out_cold_decoding(steps) : leave_out_warmup(steps);
  while (steps.steady_from < steps.steady_to && !steps.counts(steps.steady_from)) ++steps.steady_from;
  return steps;
}

}  // namespace aorta
