#include "schemas/results/timeline.hpp"

#include <algorithm>

#include "support/display.hpp"
#include "support/fields.hpp"
#include "support/format.hpp"

namespace aorta {

template <typename Number>
void Parts<Number>::fields(Fields& field) {
  field("compute_ns", (*this)[Cause::kernel]);
  field("exposed_comm_ns", (*this)[Cause::communication]);
  field("exposed_memory_ns", (*this)[Cause::copy]);
  field.written("idle_ns", idle());
  field("idle_sync_ns", (*this)[Cause::sync]);
  field("idle_launch_ns", (*this)[Cause::launch]);
  field("idle_host_ns", (*this)[Cause::host]);
  field("idle_unknown_ns", (*this)[Cause::idle]);
}
template struct Parts<double>;
template struct Parts<std::int64_t>;

void DeviceSplit::fields(Fields& field) {
  field("host", host);
  field("rank", rank);
  field("device", device);
  field.written("span_ns", parts.total());
  parts.fields(field);
  field.if_any("collective_wait_ns", collective_wait_ns);
  field.if_any("collective_transfer_ns", collective_transfer_ns);
}

void Contributor::fields(Fields& field) {
  field("cause", cause);
  field("name", name);
  field.if_any("calls", calls);
  field.if_any("total_ns", total_ns);
  field.if_any("exposed_ns", exposed_ns);
  field.if_any("bytes", bytes);
  field.if_any("pageable", pageable);
}

void Breakdown::add(const Breakdown& other, double weight) {
  for (const auto cause : all_causes) parts[cause] += weight * other.parts[cause];
  launches += weight * other.launches;
  waits += weight * other.waits;
  for (const auto& theirs : other.contributors) {
    const auto known =
        std::ranges::find_if(contributors, [&](const Contributor& each) { return each.is_like(theirs); });
    auto& ours = known != contributors.end()
                     ? *known
                     : contributors.emplace_back(
                           Contributor{.cause = theirs.cause, .name = theirs.name, .pageable = theirs.pageable});
    ours.calls += weight * theirs.calls;
    ours.total_ns += weight * theirs.total_ns;
    ours.exposed_ns += weight * theirs.exposed_ns;
    ours.bytes += weight * theirs.bytes;
  }
  std::ranges::sort(contributors, {}, [](const Contributor& each) {
    return std::tuple(each.cause, -each.exposed_ns, -each.total_ns, std::string_view(each.name), each.pageable);
  });
}

void Breakdown::fields(Fields& field) {
  field.written("span_ns", parts.total());
  parts.fields(field);
  field("launches", launches);
  field("waits", waits);
  field("contributors", contributors);
}

void Stretch::fields(Fields& field) {
  field.item(cause);
  field.item(length_ns);
}

void StepPoint::fields(Fields& field) {
  field.item(step);
  field.item(length_ns);
}

std::string Steps::describe() const {
  auto text = text_of("{} of {}, found by {}", count_of(steady_count, "steady step"), count,
                      source == StepOrigin::markers ? "their markers" : "the pattern of launches");
  if (left_out_launches == 0) return text;
  return text_of("{}; the rest of the recording, {} with {} {}, is left out", text, duration_text(left_out_ns),
                 count_text(left_out_launches), left_out_launches == 1 ? "launch" : "launches");
}

bool Steps::counts(std::size_t step) const {
  return step >= steady_from && step < steady_from + steady_count + skipped.size() &&
         !std::ranges::binary_search(skipped, step);
}

void PhaseKernel::fields(Fields& field) {
  field.item(name);
  field.item(calls);
  field.item(total_ns);
}

void Phase::fields(Fields& field) {
  field("name", name);
  field("count", count);
  field("step_ns", step_ns);
  field.if_any("marked", is_marked);
  field.if_any("time", time);
  field.if_any("kernels", kernels);
}

void AwaitedInGroup::fields(Fields& field) {
  field("group", group);
  field("rank", rank);
  field("wait_ns", wait_ns);
}

void Steps::fields(Fields& field) {
  field("count", count);
  field("source", source);
  field("steady_from", steady_from);
  field("steady_count", steady_count);
  field.written("step_ns", parts.total());
  Breakdown::fields(field);
  field("left_out_ns", left_out_ns);
  field("left_out_launches", left_out_launches);
  field.if_any("left_out_kernel_ns", left_out_kernel_ns);
  field.if_any("skipped", skipped);
  field("step_deviation_ns", step_deviation_ns);
  field("part_deviations_ns", part_deviations_ns);
  field("times", times);
  field("typical_step", typical_step);
}

void Timeline::fields(Fields& field) {
  field("devices", devices);
  field("steps", steps);
  field.if_any("phases", phases);
  field.if_any("no_steps", no_steps);
  field("whole", whole);
  field("has_api_calls", has_api_calls);
  field("has_copies", has_copies);
  field.if_any("advice", advice);
  field.if_any("awaited_rank", awaited_rank);
  field.if_any("awaited", awaited);
}

void CauseShare::fields(Fields& field) {
  field("cause", cause);
  field("name", name);
  field("change_ns", change_ns);
  field("share", share);
}

void TimeChange::fields(Fields& field) {
  field("per_step", is_of_a_step);
  field("baseline_ns", baseline_ns);
  field("candidate_ns", candidate_ns);
  field("unexplained_ns", unexplained_ns);
}

std::string advice_on_idle_time(const Timeline& timeline) {
  return timeline.has_api_calls ? "" : advice_to_record_calls(!timeline.has_copies, timeline.advice);
}

std::string advice_to_record_calls(bool lacks_copies, const std::optional<std::string>& option) {
  return text_of("To tell why, record {} too{}.", lacks_copies ? "API calls and copies" : "API calls",
                 option ? ": " + *option : "");
}

const char* words_for(Cause cause) {
  constexpr std::array words{"kernels",
                             "communication that nothing overlaps",
                             "copies that nothing overlaps",
                             "idle time after the host waited for the GPU",
                             "idle time between launches",
                             "idle time during other work on the host",
                             "idle time"};
  return words.at(static_cast<std::size_t>(cause));
}

std::string label_of(const Contributor& contributor) {
  return contributor.name + (contributor.pageable ? ", pageable" : "");
}

}  // namespace aorta
