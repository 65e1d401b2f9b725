#include "core/measure/benchmark_files.hpp"

#include "core/recipe/document.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_benchmark_file_bytes = 256U << 20U;

// Either file opens with a description of the machine.
bool looks_like_benchmarks(const std::string& path) {
  const auto start = is_regular_file(path) ? try_read_file(path, 64).value_or("") : "";
  return has_text(start, "\"context\"") || has_text(start, "\"machine_info\"") || has_text(start, "\"benchmarks\"");
}

void add_repetition(std::vector<Benchmark>& all, const std::string& name, double ns) {
  const auto metric = std::string(benchmark_prefix) + name;
  auto known = std::ranges::find_if(all, [&](const Benchmark& each) { return each.metric.name == metric; });
  if (known == all.end())
    known = all.insert(known, Benchmark{{metric, "ns", Direction::lower, MetricRole::printed}, {}});
  known->repetitions.push_back(ns);
}

double nanoseconds_in(const std::string& unit) {
  return unit == "s" ? 1e9 : (unit == "ms" ? 1e6 : (unit == "us" ? 1e3 : 1));
}

// --benchmark_report_aggregates_only leaves only a mean, a median and the like of each.
std::vector<Benchmark> read_google_entries(const Value::Array& entries, bool of_aggregates) {
  std::vector<Benchmark> all;
  for (const auto& entry : entries) {
    const bool is_wanted =
        of_aggregates ? entry["aggregate_name"].text() == "median" : entry["run_type"].text() != "aggregate";
    if (!is_wanted || !entry["real_time"].is_number() || entry["error_occurred"].boolean() ||
        entry["skipped"].boolean())
      continue;
    add_repetition(all, (entry["run_name"].is_text() ? entry["run_name"] : entry["name"]).text(),
                   entry["real_time"].number() * nanoseconds_in(entry["time_unit"].text()));
  }
  return all;
}

}  // namespace

std::vector<Benchmark> read_benchmarks(const std::string& path) {
  if (!looks_like_benchmarks(path)) return {};
  const auto text = decode_text(read_file(path, most_benchmark_file_bytes), path);
  if (!has_text(text, "\"benchmarks\"")) return {};
  Value document;
  try {
    document = parse_json(text);
  } catch (const Error& error) {
    fail("the benchmarks in {} cannot be read: {} If it was cut short, run them again.", path, error.what());
  }
  const auto& entries = document["benchmarks"].items();
  auto all = read_google_entries(entries, false);
  for (auto& summed : read_google_entries(entries, true)) {
    const auto is_it = [&](const Benchmark& each) { return each.metric.name == summed.metric.name; };
    if (std::ranges::none_of(all, is_it)) all.push_back(std::move(summed));
  }
  for (const auto& entry : entries) {
    const auto has_its_name = [&](const Value& other) { return other["name"] == entry["name"]; };
    if (const auto seconds = entry["stats"]["median"].maybe_number())
      add_repetition(all, entry[std::ranges::count_if(entries, has_its_name) > 1 ? "fullname" : "name"].text(),
                     1e9 * *seconds);
  }
  return all;
}

}  // namespace aorta
