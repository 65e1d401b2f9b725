#include "core/trial/classify/gpu_monitor.hpp"

#include <cmath>

#include "support/console.hpp"
#include "support/csv_line.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/variables.hpp"

namespace aorta {
namespace {

// "283", "283 MB", "1.5 GB" or "97 %". Memory comes out in MiB.
std::optional<std::int64_t> reading_value(std::string_view field) {
  field = trim(field);
  const auto digits = field.substr(0, field.find_first_not_of("0123456789."));
  const auto number = parse_number(digits);
  if (!number || *number > 1e12) return std::nullopt;
  return std::llround(*number * (trim(field.substr(digits.size())).starts_with('g') ? 1024 : 1));
}

void take_reading(GpuReading& reading, std::string_view name, std::string_view field) {
  const auto value = reading_value(field);
  if (!value) return;
  if (name == "vram_used") reading.vram_mib = reading.vram_mib.value_or(0) + *value;
  if (name == "gfx" || name == "gfx%" || name == "gfx_util") {
    reading.busiest_percent = std::max(reading.busiest_percent.value_or(0), *value);
  }
}

}  // namespace

GpuReading parse_gpu_reading(std::string_view csv) {
  GpuReading reading;
  Strings header;
  for (const auto& line : split(lower(csv), "\r\n")) {
    const auto fields = split_csv_line(line, ',').value_or(Strings());
    if (header.empty() && has_text(line, "vram") && fields.size() > 1) header = fields;
    for (std::size_t column = 0; fields.size() == header.size() && column < header.size(); ++column) {
      take_reading(reading, header[column], fields[column]);
    }
  }
  return reading;
}

void GpuMonitor::give_up(std::string_view reason) {
  usable_ = false;
  if (path_exists("/dev/kfd") || has_worked_)
    show_warning(text_of("amd-smi {}, so GPU memory and activity are not watched", reason));
}

GpuReading GpuMonitor::read() {
  if (!usable_) return {};
  GpuReading reading;
  const auto program = find_program("amd-smi", search_path({}) + ":/opt/rocm/bin");
  const auto output = program ? run_tool({*program, "monitor", "--csv", "--gfx", "--vram-usage"}, 10) : std::nullopt;
  if (output && output->exit_code == 0) reading = parse_gpu_reading(output->text);
  // One that has worked may fail for a moment, as it does while a GPU resets.
  constexpr int misses_tolerated = 3;
  misses_left_ = reading.vram_mib ? misses_tolerated : misses_left_ - 1;
  if (misses_left_ < 0) give_up(program ? "gave no reading" : "is not on PATH");
  has_worked_ |= reading.vram_mib.has_value();
  return reading;
}

}  // namespace aorta
