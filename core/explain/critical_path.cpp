#include "core/explain/critical_path.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_spans = 20'000;

}  // namespace

std::vector<MarkedSpan> find_critical_path(const LinkedRank& rank, const CallStacks& stacks) {
  const auto& works = rank.works;
  if (works.empty()) return {};
  std::vector<const LinkedWork*> last_of_queue(rank.queues);
  std::vector<const LinkedWork*> before_on_queue;
  before_on_queue.reserve(works.size());
  for (const auto& work : works) before_on_queue.push_back(std::exchange(last_of_queue[work.queue], &work));
  const auto work_at = [&](std::int32_t index) {
    return index != no_link ? &works[static_cast<std::size_t>(index)] : nullptr;
  };
  const auto end_of = [](const LinkedWork* work) { return work != nullptr ? work->end_ns() : 0; };

  std::vector<MarkedSpan> path;
  const auto* work = &*std::ranges::max_element(works, {}, &LinkedWork::end_ns);
  while (work != nullptr && work->end_ns() > rank.start_ns && path.size() < most_spans) {
    // A kernel may begin before the last one on its stream has quite ended.
    const auto end_ns = std::min(work->end_ns(), path.empty() ? INT64_MAX : path.back().start_ns);
    if (end_ns > work->start_ns) path.push_back({stacks.text(work->name), work->start_ns, end_ns});
    const auto* earlier = std::ranges::max(
        {before_on_queue[static_cast<std::size_t>(work - works.data())], work_at(work->waits_for)}, {}, end_of);
    const auto calls = std::span(rank.calls).first(static_cast<std::size_t>(std::int64_t{work->call} + 1));
    if (!calls.empty() && end_of(earlier) < calls.back().start_ns) {
      // The GPU waited for the host, which had run freely since its latest wait.
      const auto wait = std::find_if(std::next(calls.rbegin()), calls.rend(), [&](const LinkedCall& call) {
        return end_of(work_at(call.waited_for)) > call.start_ns;
      });
      earlier = wait != calls.rend() ? work_at(wait->waited_for) : nullptr;
      if (const auto from_ns = std::max(rank.start_ns, end_of(earlier)); from_ns < work->start_ns)
        path.push_back({"the host", from_ns, work->start_ns});
    }
    work = earlier;
  }
  std::ranges::reverse(path);
  return path;
}

}  // namespace aorta
