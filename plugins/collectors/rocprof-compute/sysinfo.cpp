#include "plugins/collectors/rocprof-compute/sysinfo.hpp"

#include <array>
#include <map>

#include "plugins/shared/csv/fields.hpp"
#include "schemas/gpu/ceilings.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/input_file.hpp"

namespace aorta::compute {
namespace {

using Facts = std::map<std::string, std::string>;

// The name in today's schema, and the one in another.
constexpr auto device_values = std::to_array<std::pair<const char*, const char*>>({
    {"cu_per_gpu", "numcu"},
    {"se_per_gpu", "numse"},
    {"simd_per_cu", "numsimd"},
    {"sqc_per_gpu", "numsqc"},
    {"wave_size", "wavesize"},
    {"max_waves_per_cu", "maxwavespercu"},
    {"max_sclk", "sclk"},
    {"max_mclk", "mclk"},
    {"total_l2_chan", "l2banks"},
    {"lds_banks_per_cu", "ldsbanks"},
    {"num_hbm_channels", "num_memory_channels"},
    {"num_xcd", "num_xcds"},
    {"pipes_per_gpu", "numpipes"},
    {"l2_banks", "l2banks"},
    {"sa_per_se", ""},
    {"num_gl1c", ""},
});

bool names_architecture(std::string_view text) { return has_text(text, "gpu_arch") || has_text(text, "gpu_soc"); }

Facts read_facts(const std::string& path) {
  const auto lines = split(replace_all(InputFile(path).read(1U << 20U), "\xEF\xBB\xBF", ""), "\r\n");
  const auto header =
      std::ranges::find_if(lines, [](const std::string& line) { return names_architecture(lower(line)); });
  if (header == lines.end()) fail("{} has no header with gpu_arch; if it is UTF-16, save it as UTF-8", path);
  const char delimiter = (*header)[std::min(header->find_first_of(",;\t"), header->size() - 1)];
  const auto keys = split_csv_line(lower(*header), delimiter);
  // The row is the one that names a GPU. A command in it may hold line breaks.
  std::string row;
  std::optional<Strings> values;
  for (auto line = header + 1; line != lines.end() && !(values && has_text(lower(row), "gfx")); ++line) {
    row = values || row.empty() ? *line : text_of("{} {}", row, *line);
    values = split_csv_line(row, delimiter);
  }
  if (!keys || !values || keys->size() != values->size())
    fail("{} needs one row below its header, with as many fields as the header has", path);
  Facts facts;
  for (std::size_t at = 0; at < keys->size(); ++at) {
    const auto number = csv::parse_loose_integer((*values)[at], delimiter);
    facts[(*keys)[at]] = number.is_exact() ? std::to_string(number.value) : (*values)[at];
  }
  return facts;
}

}  // namespace

std::string sysinfo_path(const std::string& folder) { return plain_or_compressed(path_join(folder, "sysinfo.csv")); }

bool is_sysinfo(const std::string& path) {
  const auto head = head_of_file(path, 8192);
  return names_architecture(lower(replace_all(head, std::string_view("\0", 1), "")));
}

System read_system(const std::string& folder, const sdk::Call& call) {
  auto facts = read_facts(sysinfo_path(folder));
  const auto either = [&](const char* key, const char* older) {
    return facts[key].empty() ? facts[older] : facts[key];
  };
  System system{
      either("hostname", "host_name"), either("gpu_model", "name"), {"architecture", either("gpu_arch", "gpu_soc")}};
  for (const auto& [key, older] : device_values) {
    // A clock that could not be read is written as 0.
    const auto text = either(key, older);
    if (parse_number(text).value_or(0) > 0) system.attributes.insert(system.attributes.end(), {key, text});
  }
  try {
    const auto path = plain_or_compressed(path_join(folder, "roofline.csv"));
    // Its rows are numbered otherwise than the dispatches' devices are, and the GPUs of one machine are alike.
    for (const auto& [name, rate] :
         path_exists(path) ? read_ceilings(PlainFile(path).path()).begin()->second : Ceilings())
      system.attributes.insert(system.attributes.end(), {name, text_of("{}", rate)});
  } catch (const Error& error) {
    call.warn(error.what());
  }
  return system;
}

}  // namespace aorta::compute
