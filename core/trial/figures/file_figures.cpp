#include "core/trial/figures/file_figures.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "core/measure/benchmark_files.hpp"
#include "core/recipe/document.hpp"
#include "core/trial/figures/numbers.hpp"
#include "core/trial/figures/outputs.hpp"
#include "support/averages.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_figure_file_bytes = 256U << 20U;

// Of a file with one document on each line, as a client that appends writes it, the last counts.
Value read_figure_file(const std::string& folder, const std::string& name) {
  const auto path = path_join(folder, name);
  if (!is_regular_file(path)) {
    fail("the command wrote no file '{}' in $AORTA_ARTIFACT_DIR.{}", name,
         is_regular_file(name)
             ? text_of(" There is one in the working directory; have it written to {}/{}.", artifacts_placeholder, name)
             : did_you_mean(name, list_folder(folder)));
  }
  if (file_size(path) > most_figure_file_bytes)
    fail("'{}' is larger than the limit of {} MiB", name, most_figure_file_bytes >> 20U);
  const auto text = decode_text(read_file(path), name);
  try {
    return parse_json(text);
  } catch (const Error& error) {
    const auto lines = split(trim(text), "\n");
    if (lines.size() < 2 || !lines.back().starts_with('{')) fail("'{}' is not JSON: {}", name, error.what());
    return parse_json(lines.back());
  }
}

Value value_at_path(const Value& value, std::string_view path, const std::string& whole, const std::string& file);

// `path` starts as "[name=BM_sort/1024]" does. The name may hold brackets, as pytest's do.
Value value_in_named_entry(const Value& list, std::string_view path, const std::string& whole,
                           const std::string& file) {
  const auto key = path.substr(1, path.find('=') - 1);
  const auto rest = path.substr(key.size() + 2);
  Value::Array found;
  Strings names;
  for (const auto& entry : list.items()) {
    const auto name = entry[key].is_text() ? entry[key].text() : to_json(entry[key], JsonStyle::compact);
    if (rest.starts_with(name + "]")) found.push_back(value_at_path(entry, rest.substr(name.size() + 1), whole, file));
    if (!entry[key].is_null() && names.size() < 100) append_unique(names, name);
  }
  if (found.empty())
    fail("'{}' has no key '{}': {}", file, whole,
         names.empty() ? text_of("no entry of that list has a '{}'", key)
                       : "the entries there are " + list_words(names, 12));
  return found.size() == 1 ? found.front() : Value(std::move(found));
}

// A key may hold dots itself, as "p99.9" does, so the longest that fits is taken.
Value value_at_path(const Value& value, std::string_view path, const std::string& whole, const std::string& file) {
  if (path.starts_with('.')) path.remove_prefix(1);
  if (path.empty()) return value;
  if (const auto selector = path.substr(0, path.find(']'));
      value.is_array() && selector.starts_with('[') && has_text(selector, "="))
    return value_in_named_entry(value, path, whole, file);
  if (value.is_array()) {
    const auto step = path.substr(0, path.find_first_of(".[", 1));
    const auto index = parse_integer(join(split(step, "[]"), ""));
    const auto size = std::ssize(value.items());
    if (!index || *index >= size || *index < -size)
      fail("'{}' has no key '{}': '{}' is not a place in a list of {}", file, whole, step, size);
    return value_at_path(value.at(static_cast<std::size_t>(*index < 0 ? *index + size : *index)),
                         path.substr(step.size()), whole, file);
  }
  const Value::Member* found = nullptr;
  Strings keys;
  for (const auto& member : value.members()) {
    const auto& key = keys.emplace_back(member.first);
    const bool fits = !key.empty() && path.starts_with(key) &&
                      (path.size() == key.size() || path[key.size()] == '.' || path[key.size()] == '[');
    if (fits && (found == nullptr || key.size() > found->first.size())) found = &member;
  }
  if (found != nullptr) return value_at_path(found->second, path.substr(found->first.size()), whole, file);
  const auto hint = replace_all(did_you_mean(path.substr(0, path.find_first_of(".[")), keys), "mean '",
                                "mean '" + whole.substr(0, whole.size() - path.size()));
  fail("'{}' has no key '{}'.{}", file, whole,
       hint.empty() && !keys.empty() ? text_of(" The keys there are {}.", list_words(keys, 12)) : hint);
}

std::vector<double> figures_of(const Value& value, const DeclaredMetric& metric, Strings& not_finite) {
  std::vector<double> numbers;
  for (const auto& item : value.is_array() ? value.items() : Value::Array{value}) {
    const auto number = item.is_text() ? parse_number(trim(item.text())) : item.maybe_number();
    // JSON has no NaN, so most writers put null for it.
    if (item.is_null() || !std::isfinite(number.value_or(0)) || spells_no_finite_number(trim(item.text())))
      not_finite.push_back(metric.name);
    if (!number || !std::isfinite(*number))
      fail("the key '{}' of '{}' holds {}, which is not a finite number", metric.key, metric.file,
           number ? text_of("{}", *number) : abbreviate(to_json(item, JsonStyle::compact), 60));
    numbers.push_back(*number);
  }
  if (numbers.empty()) fail("the key '{}' of '{}' holds an empty list", metric.key, metric.file);
  return numbers;
}

}  // namespace

void read_benchmark_files(const std::string& folder, Findings& findings) {
  for (const auto& name : list_folder(folder)) {
    const bool may_be_one = name == "stdout.log" || lower(name).ends_with(".json");
    if (!may_be_one) continue;
    try {
      for (const auto& benchmark : read_benchmarks(path_join(folder, name)))
        findings.printed.add(benchmark.metric, median_of(benchmark.repetitions));
    } catch (const Error& error) {
      findings.notes.emplace_back(error.what());
    }
  }
}

void read_file_figures(const Recipe& recipe, const std::string& folder, Findings& findings) {
  std::map<std::string, Value> documents;
  NamedList<Strings> missing;  // by the reason
  for (const auto& metric : recipe.metrics) {
    if (metric.regex) continue;
    try {
      if (!documents.contains(metric.file)) documents.emplace(metric.file, read_figure_file(folder, metric.file));
      const auto& value = value_at_path(documents[metric.file], metric.key, metric.key, metric.file);
      const auto numbers = figures_of(value, metric, findings.not_finite);
      findings.printed.add({metric.name, metric.unit, metric.better, MetricRole::printed},
                           reduce_values(numbers, metric.reduce));
      if (!is_compared_by_value(recipe, metric)) continue;
      OutputBuilder output(recipe, metric.name, OutputUnit::value);
      for (const double number : numbers) output.add_value(number);
      std::move(output).finish(findings);
    } catch (const Error& error) {
      entry_named(missing, error.what()).push_back(text_of("'{}'", metric.name));
    }
  }
  if (findings.verdict() != TrialVerdict::pass) return;
  for (const auto& [reason, names] : missing)
    findings.notes.push_back(text_of("the {} {} {} missing: {}", names.size() > 1 ? "metrics" : "metric",
                                     list_words(names, 6), names.size() > 1 ? "are" : "is", reason));
}

}  // namespace aorta
