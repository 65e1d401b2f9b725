#include "plugins/collectors/rocprof-compute/launches.hpp"

#include <cmath>
#include <set>

#include "plugins/shared/rocm/tables.hpp"
#include "support/averages.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta::compute {
namespace {

struct Launch {
  aorta_dispatch dispatch;
  rocm::Counters counters{};
  std::size_t rows = 0;
};
using Launches = std::vector<Launch>;

// The n-th launch of a kernel on one device with one grid is the same work in every pass.
using Occurrence = std::tuple<aorta_name, std::int32_t, std::uint32_t, std::uint32_t, std::size_t>;

std::vector<Occurrence> occurrences(const Launches& launches) {
  std::map<Occurrence, std::size_t> counts;
  std::vector<Occurrence> keys;
  for (const auto& [dispatch, counters, rows] : launches) {
    auto& key = keys.emplace_back(dispatch.name, dispatch.device, dispatch.grid[0], dispatch.block[0], 0);
    std::get<4>(key) = counts[key]++;
  }
  return keys;
}

bool is_timed(const aorta_dispatch& dispatch) { return (dispatch.flags & AORTA_DISPATCH_UNTIMED) == 0; }
double duration_of(const aorta_dispatch& dispatch) { return static_cast<double>(dispatch.end_ns - dispatch.start_ns); }

void set_duration(aorta_dispatch& dispatch, double duration_ns) {
  dispatch.end_ns = dispatch.start_ns + std::llround(duration_ns);
  dispatch.flags = 0;
}

void add_new_counters(rocm::Counters& counters, const rocm::Counters& more) {
  counters.insert(counters.end(), more.begin(), more.end());
  std::ranges::stable_sort(counters, {}, &aorta_counter::name);
  counters.erase(std::ranges::unique(counters, {}, &aorta_counter::name).begin(), counters.end());
}

// The launches of one pass in the long layout, whose rows may be scattered. Processes may share ids, but not starts.
Launches gather_rows(const Launches& parts) {
  std::map<std::tuple<std::uint64_t, std::int64_t, aorta_name, std::int32_t>, Launch> by_id;
  for (const auto& [dispatch, counters, rows] : parts) {
    auto& launch =
        by_id.try_emplace({dispatch.dispatch_id, dispatch.start_ns, dispatch.name, dispatch.device}, Launch{dispatch})
            .first->second;
    launch.rows += rows;
    add_new_counters(launch.counters, counters);
  }
  Launches launches;
  for (auto& entry : by_id) {
    entry.second.dispatch.dispatch_id = launches.size() + 1;
    launches.push_back(std::move(entry.second));
  }
  return launches;
}

class WorkloadReader {
 public:
  WorkloadReader(const Workload& workload, bool timed_apart, const sdk::Call& call, const sdk::Sink& sink)
      : workload_(workload),
        first_counted_pass_(timed_apart ? 1 : 0),
        sink_(sink),
        tables_(std::make_shared<rocm::ProcessSink>(call, sink, sdk::ProcessInfo())) {}

  void read() {
    if (!workload_.joined) {
      read_passes();
    } else if (workload_.joined->content == rocm::Content::counters) {
      read_long(*workload_.joined);
    } else {
      read_wide(*workload_.joined);
    }
  }

 private:
  const sdk::Process& process(std::uint32_t pass) {
    // rocprof-compute names the folder of each rank by its number.
    const auto rank = parse_integer(base_name(absolute_path(workload_.folder))).value_or(AORTA_NO_RANK);
    const sdk::ProcessInfo info{workload_.system.host, "csv", 0,
                                rank >= 0 && rank < 1'000'000 ? static_cast<std::int32_t>(rank) : AORTA_NO_RANK, pass};
    return processes_.try_emplace(pass, sink_, info).first->second;
  }

  void read_table(const rocm::Recording& table, std::function<rocm::LaunchTaker(std::size_t)> make_taker) {
    run_in_parallel(rocm::table_tasks(table, tables_, {.is_joined = true, .make_taker = std::move(make_taker)}));
  }

  // In the file's order. Files count from 0 or 1, and the host takes 0 for no id, so the ids are made anew.
  // With `counted`, the counters go straight there and are not held.
  Launches load(const rocm::Recording& table, const sdk::Process* counted = nullptr) {
    std::mutex mutex;
    std::map<std::size_t, Launches> parts;
    read_table(table, [&](std::size_t part) {
      const std::lock_guard lock(mutex);
      const auto stream = counted != nullptr ? std::make_shared<sdk::Stream>(*counted) : nullptr;
      const bool is_long = table.content == rocm::Content::counters;
      return [&launches = parts[part], part, stream, is_long](aorta_dispatch dispatch, const rocm::Counters& counters,
                                                              std::size_t rows) {
        dispatch.dispatch_id = 1 + (is_long ? dispatch.dispatch_id : (std::uint64_t{part} << 32U) + launches.size());
        if (stream) stream->push_counters(dispatch, counters);
        launches.push_back({dispatch, stream ? rocm::Counters() : counters, rows});
      };
    });
    Launches all;
    for (auto& part : parts) std::ranges::move(part.second, std::back_inserter(all));
    return all;
  }

  void push_dispatches(const Launches& launches) {
    std::set<std::int32_t> devices;
    sdk::Stream stream(process(0));
    for (const auto& launch : launches) {
      stream.push(launch.dispatch);
      if (devices.insert(launch.dispatch.device).second)
        process(0).device(launch.dispatch.device, workload_.system.gpu, workload_.system.attributes);
    }
    if (launches.empty())
      tables_->call().warn(workload_.folder + " holds no dispatches: its tables have only a header");
  }

  void push_counters(const Launches& launches, std::uint32_t pass) {
    sdk::Stream stream(process(first_counted_pass_ + pass));
    for (const auto& launch : launches) stream.push_counters(launch.dispatch, launch.counters);
  }

  // The joined table has one column for all accumulators, so each comes from the file of its own pass, by row.
  void read_wide(const rocm::Recording& table) {
    auto launches = load(table, &process(first_counted_pass_));
    push_dispatches(launches);
    for (const auto& pass : workload_.passes) {
      const auto accumulator = std::ranges::find_if(
          pass.layout.headings, [](const std::string& heading) { return heading.ends_with(rocm::accumulator_suffix); });
      if (accumulator == pass.layout.headings.end() || contains(table.layout.headings, *accumulator)) continue;
      const auto name = tables_->intern(*accumulator, AORTA_KIND_OTHER);
      const auto rows = load(pass);
      const auto kernel_of = [](const Launch& launch) { return launch.dispatch.name; };
      if (!std::ranges::equal(rows, launches, {}, kernel_of, kernel_of)) {
        tables_->call().warn(
            text_of("{} is left out: it does not list the dispatches of {}", pass.path, base_name(table.path)));
        continue;
      }
      for (std::size_t at = 0; at < rows.size(); ++at) {
        const auto value = std::ranges::find(rows[at].counters, name, &aorta_counter::name);
        if (value != rows[at].counters.end()) launches[at].counters.push_back(*value);
      }
    }
    push_counters(launches, 0);
  }

  // A dispatch lasts for the median over its counter rows, so that passes with more counters weigh more.
  void read_long(const rocm::Recording& table) {
    struct Gathered {
      Launch launch;
      std::vector<double> durations{};
      std::set<std::int64_t> starts{};  // one for each pass
    };
    std::map<std::tuple<std::uint64_t, aorta_name, std::uint32_t, std::int32_t>, Gathered> dispatches;
    std::size_t passes = 0;
    for (const auto& [dispatch, counters, rows] : load(table)) {
      auto& each = dispatches
                       .try_emplace({dispatch.dispatch_id, dispatch.name, dispatch.grid[0], dispatch.device},
                                    Gathered{{dispatch}})
                       .first->second;
      if (is_timed(dispatch)) each.durations.insert(each.durations.end(), rows, duration_of(dispatch));
      each.starts.insert(dispatch.start_ns);
      passes = std::max(passes, each.starts.size());
      add_new_counters(each.launch.counters, counters);
    }
    Launches launches;
    std::size_t partial = 0;
    for (auto& [key, each] : dispatches) {
      if (!each.durations.empty()) set_duration(each.launch.dispatch, median_of(std::move(each.durations)));
      partial += each.starts.size() < passes ? 1 : 0;
      launches.push_back(std::move(each.launch));
    }
    if (partial > 0) {
      tables_->call().warn(
          text_of("{}: some passes lack {} of its {} dispatches. If their ids differ from pass to pass, they count "
                  "more than once in calls and times.",
                  table.path, partial, launches.size()));
    }
    push_dispatches(launches);
    push_counters(launches, 0);
  }

  std::vector<Launches> load_passes() {
    std::vector<Launches> passes;
    Strings empty;
    for (const auto& table : workload_.passes) {
      auto launches = table.content == rocm::Content::counters ? gather_rows(load(table)) : load(table);
      if (launches.empty()) {
        empty.push_back(base_name(table.path));
      } else {
        passes.push_back(std::move(launches));
      }
    }
    if (!passes.empty() && !empty.empty()) tables_->call().warn(describe_lost_passes(workload_.folder, empty));
    return passes;
  }

  // A dispatch lasts as long as it did in the run without counters. Otherwise the long layout takes the median over
  // its rows, and the wide one the mean over the passes.
  void read_passes() {
    auto passes = load_passes();
    if (passes.empty()) return push_dispatches({});
    const bool is_long = workload_.passes.front().content == rocm::Content::counters;
    std::map<Occurrence, std::vector<double>> durations;
    const auto gather = [&](const Launches& launches) {
      for (std::size_t at = 0; const auto& key : occurrences(launches)) {
        const auto& [dispatch, counters, rows] = launches[at++];
        auto& all = durations[key];
        if (is_timed(dispatch)) all.insert(all.end(), is_long ? rows : 1, duration_of(dispatch));
      }
    };
    if (workload_.timestamps) gather(load(*workload_.timestamps));
    if (!workload_.timestamps) std::ranges::for_each(passes, gather);
    for (auto& [key, all] : durations) {
      if (!all.empty()) all = std::vector{is_long ? median_of(all) : mean_of(all)};
    }
    for (std::uint32_t pass = 0; auto& launches : passes) {
      for (std::size_t at = 0; const auto& key : occurrences(launches)) {
        auto& dispatch = launches[at++].dispatch;
        dispatch.flags = AORTA_DISPATCH_UNTIMED;
        if (const auto& duration = durations[key]; !duration.empty()) set_duration(dispatch, duration.front());
      }
      push_counters(launches, pass++);
    }
    push_dispatches(*std::ranges::max_element(passes, {}, &Launches::size));
  }

  const Workload& workload_;
  std::uint32_t first_counted_pass_;
  sdk::Sink sink_;
  std::shared_ptr<rocm::ProcessSink> tables_;
  std::map<std::uint32_t, sdk::Process> processes_;  // by pass
};

}  // namespace

void push_launches(const Workload& workload, bool timed_apart, const sdk::Call& call, const sdk::Sink& sink) {
  WorkloadReader(workload, timed_apart, call, sink).read();
}

}  // namespace aorta::compute
