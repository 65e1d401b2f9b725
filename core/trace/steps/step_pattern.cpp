#include "core/trace/steps/step_pattern.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

namespace aorta {

namespace {

constexpr std::size_t least_repeats = 3;
constexpr std::size_t most_layers = 200;
// Timing a kernel takes the kernel, and a few more that clear the cache.
constexpr std::size_t longest_tuning_loop = 4;
constexpr std::int64_t least_start_up_pause_ns = 20'000'000;

// A run of like steps, and what speaks for it.
struct Streak {
  std::vector<std::size_t> edges;
  bool reaches_the_end = false;

  std::size_t steps() const { return edges.size() - 1; }
  std::size_t launches() const { return edges.back() - edges.front(); }
  std::size_t period() const { return launches() / steps(); }
  bool is_tiny() const { return period() <= longest_tuning_loop; }
};

class PatternFinder {
 public:
  explicit PatternFinder(std::span<const PatternLaunch> launches) : launches_(launches) {
    const auto names = std::ranges::max(launches, {}, &PatternLaunch::name).name + std::size_t{1};
    counts_.resize(names);
    times_.resize(names);
    balance_.resize(names);
    for (const auto& launch : launches) {
      ++counts_[launch.name];
      times_[launch.name] += launch.length_us + 1;
      all_time_ += launch.length_us + 1;
    }
  }

  std::vector<std::size_t> find() {
    const auto anchors = choose_anchors();
    std::optional<Streak> best;
    // Some steps have no kernel that runs only once.
    for (std::size_t stride = 1; stride <= 4 && (!best || best->launches() < launches_.size() / 2); ++stride) {
      for (const auto anchor : anchors) {
        for (auto& streak : convincing_streaks(anchor, stride)) {
          if (!best || is_better(streak, *best)) best = std::move(streak);
        }
      }
    }
    return best ? best->edges : std::vector<std::size_t>();
  }

 private:
  // One kernel for each of the lowest counts, and those with the most time.
  std::vector<aorta_name> choose_anchors() const {
    std::vector<aorta_name> names;
    std::vector<bool> seen(counts_.size());
    for (const auto& launch : launches_) {
      if (!seen[launch.name] && counts_[launch.name] >= least_repeats) names.push_back(launch.name);
      seen[launch.name] = true;
    }
    std::ranges::stable_sort(names, std::greater(), [&](aorta_name name) { return times_[name]; });
    std::map<std::size_t, std::vector<aorta_name>> by_count;
    for (const auto name : names) by_count[counts_[name]].push_back(name);
    names.resize(std::min<std::size_t>(names.size(), 4));
    for (const auto& [count, alike] : by_count) {
      for (const auto name : {alike.front(), alike.back()}) {
        if (names.size() < 32 && std::ranges::count(names, name) == 0) names.push_back(name);
      }
    }
    return names;
  }

  // Whether they hold the same kernels, within a tenth by count and by time, in any order: streams do not interleave
  // alike each time.
  bool are_alike(std::size_t first, std::size_t first_end, std::size_t second, std::size_t second_end) {
    const auto allowed = (first_end - first) / 10;
    const auto [shorter, longer] = std::minmax({first_end - first, second_end - second});
    if (longer - shorter > allowed) return false;
    for (auto at = first; at < first_end; ++at) ++balance_[launches_[at].name];
    for (auto at = second; at < second_end; ++at) --balance_[launches_[at].name];
    std::size_t distance = 0;
    std::uint64_t time = 0;
    std::uint64_t unmatched_time = 0;
    for (const auto& [from, to] : {std::pair(first, first_end), std::pair(second, second_end)}) {
      for (auto at = from; at < to; ++at) {
        const auto name = launches_[at].name;
        const auto unmatched = static_cast<std::size_t>(std::abs(std::exchange(balance_[name], 0)));
        distance += unmatched;
        time += launches_[at].length_us + 1;
        if (unmatched > 0) unmatched_time += unmatched * times_[name] / counts_[name];
      }
    }
    return distance <= allowed && unmatched_time <= time / 20;
  }

  std::vector<Streak> convincing_streaks(aorta_name anchor, std::size_t stride) {
    std::vector<std::size_t> marks;
    for (std::size_t at = 0, seen = 0; at < launches_.size(); ++at) {
      if (launches_[at].name == anchor && seen++ % stride == 0) marks.push_back(at);
    }
    std::span<const std::size_t> longest;
    std::span<const std::size_t> last;
    for (std::size_t first = 0, end = 2; end <= marks.size(); ++end) {
      if (end < marks.size() && are_alike(marks[end - 2], marks[end - 1], marks[end - 1], marks[end])) continue;
      if (end - first >= least_repeats) {
        last = std::span(marks).subspan(first, end - first);
        if (longest.empty() || last.back() - last.front() > longest.back() - longest.front()) longest = last;
      }
      first = end - 1;
    }
    std::vector<Streak> found;
    if (!longest.empty()) consider(longest, marks.size(), found);
    if (last.data() != longest.data()) consider(last, marks.size(), found);
    return found;
  }

  // Turns the cycle so that the last step ends where its kernels do.
  Streak align(std::span<const std::size_t> marks, const std::vector<bool>& is_own) {
    const auto period = marks.back() - marks[marks.size() - 2];
    auto end = marks.back();
    while (end < launches_.size() && end - marks.back() < period && is_own[launches_[end].name]) ++end;
    const auto lead = period - (end - marks.back());
    Streak streak;
    for (const auto mark : marks) {
      if (mark >= lead) streak.edges.push_back(mark - lead);
    }
    streak.edges.push_back(end);
    auto& edges = streak.edges;
    if (edges.size() > 2 && !are_alike(edges[1], edges[2], edges[0], edges[1])) edges.erase(edges.begin());
    const auto count = edges.size();
    if (count > 2 && !are_alike(edges[count - 3], edges[count - 2], edges[count - 2], end)) edges.pop_back();
    return streak;
  }

  std::int64_t longest_gap(std::size_t from, std::size_t to) const {
    std::int64_t longest = 0;
    for (auto at = std::max<std::size_t>(from, 1); at < to; ++at)
      longest = std::max(longest, launches_[at].start_ns - launches_[at].earlier_end_ns);
    return longest;
  }

  void consider(std::span<const std::size_t> marks, std::size_t all_marks, std::vector<Streak>& found) {
    const auto middle = (marks.size() - 1) / 2;
    const auto call = launches_[marks[middle]].call;
    if (call != 0 && (call == launches_[marks[middle + 1]].call || call == launches_[marks[middle - 1]].call)) return;
    std::vector<bool> is_own(counts_.size());
    for (auto at = marks[middle]; at < marks[middle + 1]; ++at) is_own[launches_[at].name] = true;
    auto streak = align(marks, is_own);
    if (streak.steps() < least_repeats) return;

    const auto is_foreign = [&](const PatternLaunch& launch) { return !is_own[launch.name]; };
    const auto tail = launches_.subspan(streak.edges.back());
    streak.reaches_the_end = tail.size() <= streak.period() + streak.launches() / 10;
    const bool follows_start_up =
        longest_gap(0, streak.edges[1]) >=
        std::max(least_start_up_pause_ns, 3 * longest_gap(marks[middle], marks[middle + 1] + 1));
    // After a pause, only a head that is nearly as large as a layer tells one cold pass from a loop.
    std::uint64_t tail_time = 0;
    std::uint64_t period_time = 0;
    for (const auto& launch : tail) tail_time += is_foreign(launch) ? launch.length_us : 0;
    for (auto at = marks[middle]; at < marks[middle + 1]; ++at) period_time += launches_[at].length_us;
    const bool has_a_head = !streak.is_tiny() && 4 * tail_time > period_time;
    const bool may_be_layers = (!follows_start_up || has_a_head) && streak.steps() <= most_layers &&
                               std::ranges::any_of(tail, is_foreign) &&
                               std::ranges::any_of(launches_.first(streak.edges.front()), is_foreign);
    std::uint64_t own_time = 0;
    for (std::size_t name = 0; name < is_own.size(); ++name) own_time += is_own[name] ? times_[name] : 0;
    if (may_be_layers || 10 * own_time < 3 * all_time_) return;

    const bool covers_most = 10 * streak.launches() >= 7 * launches_.size();
    const bool is_what_start_up_led_to = follows_start_up && streak.reaches_the_end &&
                                         (streak.is_tiny() ? streak.steps() >= 10 : 2 * marks.size() > all_marks);
    if ((covers_most && (streak.reaches_the_end || !streak.is_tiny())) || is_what_start_up_led_to)
      found.push_back(std::move(streak));
  }

  static bool is_better(const Streak& one, const Streak& other) {
    if (one.is_tiny() && other.is_tiny() && one.edges.front() >= other.edges.back()) return true;
    if (one.is_tiny() && other.is_tiny() && other.edges.front() >= one.edges.back()) return false;
    // Two steps together repeat as well as one does, and may reach a step further.
    const auto slack = std::max(one.period(), other.period());
    const bool cover_alike = one.launches() + slack >= other.launches() && other.launches() + slack >= one.launches();
    if (cover_alike && 2 * std::min(one.period(), other.period()) <= slack + slack / 5)
      return one.period() < other.period();
    return one.launches() > other.launches();
  }

  std::span<const PatternLaunch> launches_;
  std::vector<std::size_t> counts_;  // by name
  std::vector<std::uint64_t> times_;
  std::vector<std::int64_t> balance_;  // all zero between comparisons
  std::uint64_t all_time_ = 0;
};

}  // namespace

std::vector<std::size_t> find_step_pattern(std::span<const PatternLaunch> launches) {
  return launches.empty() ? std::vector<std::size_t>() : PatternFinder(launches).find();
}

}  // namespace aorta
