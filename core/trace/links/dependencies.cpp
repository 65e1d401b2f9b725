#include "core/trace/links/dependencies.hpp"

#include <map>

namespace aorta {
namespace {

// The clocks of the host and the GPU are this far apart at most.
constexpr std::int64_t clock_slack_ns = 10'000;
// A smaller upload from pageable memory goes through a buffer of the driver's, and does not block.
constexpr std::uint64_t largest_buffered_upload = 65536;
// How far back on a stream to look for what was awaited.
constexpr std::size_t most_searched = 4096;

class DependencyFinder {
 public:
  DependencyFinder(std::span<const aorta_wait> waits, LinkedRank& rank) : rank_(rank), launched_(rank.queues) {
    for (const auto& wait : waits) waits_.emplace(wait.correlation_id, wait);
  }

  void link() {
    for (auto& call : rank_.calls) {
      for (auto index = call.first_work; index < call.first_work + call.works; ++index) {
        auto& work = rank_.works[index];
        work.waits_for = recorded_dependency(work);
        if (work.waits_for == no_link) work.waits_for = inferred_dependency(work, call);
        launched_[work.queue].push_back(static_cast<std::int32_t>(index));
      }
      call.waited_for = awaited_by(call);
    }
  }

 private:
  const LinkedWork& work_at(std::int32_t index) const { return rank_.works[static_cast<std::size_t>(index)]; }

  // The last that was launched of the work that `fits`.
  template <typename Fits>
  std::int32_t latest(const Fits& fits) const {
    auto found = no_link;
    for (const auto& queue : launched_) {
      const auto recent = std::span(queue).last(std::min(queue.size(), most_searched));
      const auto last =
          std::find_if(recent.rbegin(), recent.rend(), [&](std::int32_t index) { return fits(work_at(index)); });
      if (last != recent.rend()) found = std::max(found, *last);
    }
    return found;
  }

  std::int32_t named_by(const aorta_wait& wait) const {
    const auto before = wait.awaited_before != 0 ? wait.awaited_before : wait.correlation_id;
    return latest(
        [&](const LinkedWork& work) { return work.stream == wait.awaited_stream_id && work.correlation < before; });
  }

  // Of the waits that were put on its stream since that stream's last work.
  std::int32_t recorded_dependency(const LinkedWork& work) const {
    const auto& queue = launched_[work.queue];
    auto found = no_link;
    for (auto entry = waits_.lower_bound(queue.empty() ? 0 : work_at(queue.back()).correlation);
         entry != waits_.end() && entry->first < work.correlation; ++entry) {
      if (entry->second.by_host == 0 && entry->second.stream_id == work.stream)
        found = std::max(found, named_by(entry->second));
    }
    return found;
  }

  std::int32_t inferred_dependency(const LinkedWork& work, const LinkedCall& call) const {
    if (rank_.queues == 1) return no_link;
    const auto& queue = launched_[work.queue];
    const auto could_start_ns = std::max(call.end_ns, queue.empty() ? 0 : work_at(queue.back()).end_ns());
    // A collective sends what was computed before it, whether or not it had to wait for that.
    if (work.cause == Cause::communication)
      return latest([&](const LinkedWork& other) {
        return other.cause == Cause::kernel && other.device == work.device &&
               other.end_ns() <= work.start_ns + clock_slack_ns;
      });
    if (work.start_ns - could_start_ns <= longest_plain_delay_ns) return no_link;
    return latest([&](const LinkedWork& other) {
      const auto delay = work.start_ns - other.end_ns();
      return other.queue != work.queue && delay > -clock_slack_ns && delay < longest_plain_delay_ns;
    });
  }

  std::int32_t awaited_by(const LinkedCall& call) const {
    if (call.works > 0) {
      const auto last = static_cast<std::int32_t>(call.first_work + call.works - 1);
      const auto& own = work_at(last);
      // Large uploads return as their last piece is staged, shortly before they end.
      const bool saw_it_through = call.end_ns + clock_slack_ns >= own.end_ns() - own.length_ns / 4;
      const bool had_to_wait = call.end_ns - call.start_ns > 10 * longest_plain_delay_ns;
      const bool may_block =
          call.meaning.waits || had_to_wait || (own.is_pageable && own.bytes > largest_buffered_upload);
      return call.meaning.copies && saw_it_through && may_block ? last : no_link;
    }
    if (!call.meaning.waits && !call.meaning.drains_device) return no_link;
    if (const auto wait = waits_.find(call.correlation); wait != waits_.end() && wait->second.by_host != 0)
      return named_by(wait->second);
    const auto ended = latest([&](const LinkedWork& work) { return work.end_ns() <= call.end_ns + clock_slack_ns; });
    // An event that had been reached already may be of any earlier work.
    return call.meaning.awaits_event && ended != no_link && work_at(ended).end_ns() < call.start_ns ? no_link : ended;
  }

  LinkedRank& rank_;
  std::vector<std::vector<std::int32_t>> launched_;  // so far, by queue
  std::map<std::uint64_t, aorta_wait> waits_;        // by the id of the call
};

}  // namespace

void link_dependencies(std::span<const aorta_wait> waits, LinkedRank& rank) { DependencyFinder(waits, rank).link(); }

}  // namespace aorta
