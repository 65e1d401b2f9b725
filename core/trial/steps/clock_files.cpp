#include "core/trial/steps/clock_files.hpp"

#include <fcntl.h>

#include "core/model/steps.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

// As Kind in steps.py numbers them.
StepKind kind_of_standing(int standing) {
  return standing <= 1 ? StepKind::call : (standing == 2 ? StepKind::request : StepKind::update);
}

void take_clock_line(const Value& line, ClockedProcess& process) {
  if (line["recorded"].is_boolean()) process.has_recorded = line["recorded"].boolean();
  if (line["series"].is_text()) {
    process.standing = static_cast<int>(line["kind"].integer());
    process.is_provisional = line["provisional"].boolean();
    process.steps = {{kind_of_standing(process.standing), printable(line["series"].text())}};
    process.work.clear();
  }
  if (line["start_up_s"].is_number()) {
    process.steps.source.start_up_s = line["start_up_s"].number();
    process.steps.source.gpu_memory_bytes = line["gpu_bytes"].number();
  }
  for (const auto& loss : line["losses"].items()) process.losses.push_back(parse_number(loss.text()).value_or(NAN));
  const auto count = line["steps"].integer();
  if (count <= 0) return;
  const auto each = [&](const char* key) { return line[key].number() / static_cast<double>(count); };
  process.steps.add(each("ms"), static_cast<std::size_t>(count));
  process.work.resize(process.steps.costs.size(), {each("items"), each("values")});
}

// The first of the steps that count, and the one after the last.
std::pair<std::size_t, std::size_t> counted_range(const MeasuredSteps& steps, std::size_t wanted) {
  if (wanted == 0) return {find_steady_steps(steps.costs).warmup, steps.costs.size()};
  const auto first = warmup_before_counting(steps.costs);
  return {first, std::min(steps.costs.size(), first + wanted)};
}

}  // namespace

void ClockFiles::catch_up() {
  for (const auto& name : list_folder(folder_)) {
    if (!name.ends_with(".jsonl")) continue;
    auto& process = processes_[name];
    try {
      const auto file = open_file(path_join(folder_, name), O_RDONLY);
      const auto size = std::max(open_file_size(file.get()), process.bytes_read);
      auto text = read_before(file.get(), size, size - process.bytes_read, name);
      text.resize(text.rfind('\n') + 1);
      process.bytes_read += text.size();
      for (const auto& line : split(text, "\n")) take_clock_line(parse_json(line), process);
    } catch (const Error&) {
      continue;  // the folder is the command's too, and it may have cleared it
    }
  }
}

std::vector<const ClockedProcess*> ClockFiles::stepping_processes() const {
  std::pair<int, std::size_t> most;
  for (const auto& [name, process] : processes_) most = std::max(most, {process.standing, process.steps.size()});
  std::vector<const ClockedProcess*> stepping;
  for (const auto& [name, process] : processes_) {
    if (process.standing == most.first && process.steps.size() > 0 && 2 * process.steps.size() >= most.second)
      stepping.push_back(&process);
  }
  return stepping;
}

MeasuredSteps ClockFiles::steps(std::size_t wanted) const {
  const auto mean_ms = [&](const ClockedProcess* process) {
    const auto [first, end] = counted_range(process->steps, wanted);
    return without_warmup(std::span(process->steps.costs).first(end), first).mean_ms;
  };
  const auto stepping = stepping_processes();
  if (stepping.empty()) return {};
  const auto& slowest = *std::ranges::max(stepping, {}, mean_ms);
  auto steps = slowest.steps;
  const auto [first, end] = counted_range(steps, wanted);
  for (const auto& [items, values] : std::span(slowest.work).subspan(first, end - first)) {
    steps.source.items += items;
    steps.source.values += values;
  }
  steps.source.items /= static_cast<double>(end - first);
  steps.source.values /= static_cast<double>(end - first);
  // Only the first rank writes them.
  for (const auto* process : stepping)
    steps.losses =
        std::max(steps.losses, process->losses, [](const auto& a, const auto& b) { return a.size() < b.size(); });
  steps.source.precedes_recording = wanted > 0 && slowest.has_recorded.has_value();
  return steps;
}

}  // namespace aorta
