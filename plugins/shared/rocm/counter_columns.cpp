#include "plugins/shared/rocm/counter_columns.hpp"

#include <cmath>

namespace aorta::rocm {
namespace {

// Joined files repeat some of these with a number, as in Wave_Size_3.
bool describes_launch(std::string_view column) {
  static const auto known = split(
      "index dispatchid kernelid kernelname gpuid queueid queueindex pid tid guid correlationid xccindex node rank "
      "grd wgr lds scr vgpr sgpr archvgpr accumvgpr gridsize workgroupsize ldsperworkgroup scratchperworkitem "
      "wavesize fbar sig obj dispatchns beginns endns completens starttimestamp endtimestamp unnamed",
      " ");
  const auto stem = column.substr(0, column.find_last_not_of("0123456789") + 1);
  return stem.empty() || contains(known, stem) || has_text(stem, "duration");
}

bool is_channel(std::string_view counter) { return counter.ends_with(']'); }

// As in 4.096.
bool point_may_separate_thousands(std::string_view text) {
  const auto point = text.find('.');
  return point >= 1 && point <= 3 && text.size() == point + 4 && !text.starts_with('0') &&
         std::ranges::all_of(text.substr(point + 1), is_digit);
}

// rocprof v1 and v2 have one name for every accumulator: it integrates the counter that is listed before it.
std::string wide_counter_name(const csv::Layout& layout, std::size_t at) {
  if (!layout.columns[at].starts_with("sqaccumprevhires")) return std::string(trim(layout.headings[at]));
  const auto level = at > 0 ? std::string(trim(layout.headings[at - 1])) : "";
  return has_text(level, "LEVEL") && !is_channel(level) ? level + std::string(accumulator_suffix) : "";
}

}  // namespace

void add_to_counter(Counters& counters, aorta_name name, double value) {
  const auto known = std::ranges::find(counters, name, &aorta_counter::name);
  if (known == counters.end()) return counters.push_back({name, 0, value});
  known->value += value;
}

CounterColumns::CounterColumns(const csv::Layout& layout, bool is_wide, const ProcessSink& sink)
    : sink_(sink),
      delimiter_(layout.delimiter),
      name_column_(layout.has("countervalue") ? layout.find({"countername"}) : -1),
      value_column_(layout.find({"countervalue"})) {
  for (std::size_t at = 0; is_wide && at < layout.columns.size(); ++at) {
    if (describes_launch(layout.columns[at])) continue;
    const auto name = wide_counter_name(layout, at);
    if (!name.empty()) wide_.push_back({static_cast<int>(at), sink.intern(name, AORTA_KIND_OTHER)});
  }
  const std::array<int, launch_figure_names.size()> columns{layout.find({"gridsize", "grd"}),
                                                            layout.find({"workgroupsize", "wgr"}),
                                                            layout.find({"ldsperworkgroup", "ldsblocksize", "lds"}),
                                                            layout.find({"scratchperworkitem", "scratchsize", "scr"}),
                                                            layout.find({"archvgpr", "vgprcount", "vgpr"}),
                                                            layout.find({"accumvgpr", "accumvgprcount"}),
                                                            layout.find({"sgpr", "sgprcount"})};
  for (std::size_t at = 0; at < columns.size() && !empty(); ++at) {
    if (columns[at] >= 0)
      launch_figures_.push_back({columns[at], sink.intern(launch_figure_names[at], AORTA_KIND_OTHER)});
  }
}

std::optional<double> CounterColumns::value_at(csv::Reader& row, int column) const {
  auto field = row.field(column);
  // Nearly all are whole numbers, which pandas writes as 65536.0.
  if (field.ends_with(".0")) field.remove_suffix(2);
  if (field.size() < 19 && !field.empty() && std::ranges::all_of(field, is_digit))
    return static_cast<double>(csv::parse_field(field, delimiter_).value);

  const auto text = csv::bare(field);
  if (text.empty() || lower(text) == "nan") return std::nullopt;
  // A file split at semicolons is from a locale with a decimal comma.
  if (delimiter_ == ';' && point_may_separate_thousands(text)) {
    row.note_flaw(
        "with a counter whose point may or may not separate thousands, which is left out; save the file without "
        "thousands separators, or with commas between fields",
        text);
    return std::nullopt;
  }
  auto value = parse_number(delimiter_ == ';' ? replace_all(text, ",", ".") : std::string(text));
  if (const auto grouped = value ? csv::Integer() : csv::parse_loose_integer(text, delimiter_); grouped.is_exact())
    value = static_cast<double>(grouped.value);
  if (value && std::isfinite(*value)) return value;
  row.note_flaw("with a counter that is not a number, which is left out", text);
  return std::nullopt;
}

void CounterColumns::add_counters(csv::Reader& row, Counters& counters, bool may_repeat) {
  for (const auto& [at, name] : wide_) {
    const auto value = value_at(row, at);
    if (value && may_repeat) add_to_counter(counters, name, *value);
    if (value && !may_repeat) counters.push_back({name, 0, *value});
  }
  if (name_column_ < 0) return;
  const auto text = csv::bare(row.field(name_column_));
  auto known = long_names_.find(text);
  if (known == long_names_.end())
    known = long_names_.emplace(text, text.empty() ? 0 : sink_.intern(std::string(text), AORTA_KIND_OTHER)).first;
  if (const auto value = known->second != 0 ? value_at(row, value_column_) : std::nullopt)
    add_to_counter(counters, known->second, *value);
}

void CounterColumns::add_launch_figures(csv::Reader& row, Counters& counters) const {
  for (const auto& [at, name] : launch_figures_) {
    if (const auto value = value_at(row, at)) counters.push_back({name, 0, *value});
  }
}

}  // namespace aorta::rocm
