// Reads the output of `ncu --csv`: the page "raw", with a row for each launch, or "details", with one for each value.
#include "plugins/collectors/ncu/recording.hpp"

#include <array>
#include <cmath>
#include <set>

#include "plugins/collectors/ncu/counters.hpp"
#include "plugins/shared/csv/fields.hpp"
#include "plugins/shared/csv/late_header.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/input_file.hpp"

namespace aorta::ncu {
namespace {

// As ncu spells it, however a spreadsheet has changed its case or blanks. Counters are in lower case.
std::string as_ncu_spells(std::string_view heading) {
  static const Strings labels{"ID",          "Process ID",  "Process Name", "Host Name",  "Kernel Name",
                              "Stream",      "Device",      "Grid Size",    "Block Size", "CC",
                              "Metric Name", "Metric Unit", "Metric Value"};
  const auto key = csv::column_key(heading);
  if (key == csv::column_key(duration_counter)) return std::string(duration_counter);
  const auto label = std::ranges::find(labels, key, [](const std::string& each) { return csv::column_key(each); });
  return label != labels.end() ? *label : lower(trim(heading));
}

bool has_ncus_columns(const csv::Layout& layout) {
  return layout.has("id") && layout.has("processid") && layout.has("processname") && layout.has("hostname");
}

// Nothing unless the line is a header.
std::optional<csv::Layout> header_in(std::string_view line) {
  return has_text(lower(line), "host") ? csv::find_header(line, has_ncus_columns) : std::nullopt;
}

struct Launch {
  std::map<std::string, std::string> labels;  // the columns that are not values, such as "Kernel Name"
  CounterValues counters;
  std::optional<double> duration_ns;
  std::string duration_form;  // the name and unit under which it was printed, which decide how it was rounded

  // Whether both can be parts of one launch, as the sections of a report are.
  bool agrees_with(const Launch& other) const {
    constexpr double rounding = 0.006;
    const auto is_near = [](double one, double another, double share) {
      return std::abs(one - another) <= share * one;
    };
    const auto is_same = [&](const char* column) { return label(column) == other.label(column); };
    const auto is_same_count = [&](const auto& counter) {
      return !other.counters.contains(counter.first) ||
             is_near(counter.second, other.counters.at(counter.first), rounding);
    };
    return std::ranges::all_of(std::array{"Host Name", "Kernel Name", "Device", "Grid Size", "Block Size"}, is_same) &&
           std::ranges::all_of(counters, is_same_count) &&
           (!duration_ns || !other.duration_ns ||
            is_near(*duration_ns, *other.duration_ns, duration_form == other.duration_form ? 0 : rounding));
  }

  void take_in(Launch other) {
    labels.merge(other.labels);
    counters.merge(other.counters);
    // A time in nanoseconds has not been rounded.
    if (duration_ns && !other.duration_form.ends_with("ns") && !other.duration_form.ends_with("nsecond")) return;
    duration_ns = other.duration_ns;
    duration_form = other.duration_form;
  }

  std::pair<std::int64_t, std::int64_t> ids() const { return {number("Process ID"), number("ID")}; }
  std::string label(const char* column) const { return labels.contains(column) ? labels.at(column) : ""; }
  std::int64_t number(const char* column) const { return csv::parse_loose_integer(label(column), ',').value; }
};

// A raw page has hundreds of further columns that describe the device.
bool is_label(const std::string& column) {
  static const Strings of_the_device{"display_name", "multiprocessor_count", "memory_clock_rate",
                                     "global_memory_bus_width"};
  constexpr std::string_view prefix = "device__attribute_";
  return column.starts_with(prefix) ? contains(of_the_device, column.substr(prefix.size())) : !has_text(column, "_");
}

// "(256, 4, 1)"
void read_shape(const std::string& text, std::uint32_t* sizes) {
  const auto parts = split(text, "(), ");
  for (std::size_t at = 0; at < 3 && parts.size() == 3; ++at)
    sizes[at] = static_cast<std::uint32_t>(parse_integer(parts[at]).value_or(0));
}

// Launches go to the process that made them. One report may be saved as a table for each section, or once for each
// page, so a launch waits here until all tables have been read.
class Launches {
  using Places = std::map<std::pair<std::int64_t, std::int64_t>, std::size_t>;  // among those waiting, by their IDs

 public:
  explicit Launches(const sdk::Sink& sink) : sink_(sink) {}

  // Two runs in containers can have the same process and launch IDs, so a table only joins a run that all of it fits.
  void add_table(std::vector<Launch> table) {
    const auto fits = [&](const Places& run) {
      return std::ranges::all_of(table, [&](const Launch& launch) {
        const auto place = run.find(launch.ids());
        return place == run.end() || waiting_[place->second].agrees_with(launch);
      });
    };
    const auto found = std::ranges::find_if(runs_, fits);
    auto& run = found != runs_.end() ? *found : runs_.emplace_back();
    for (auto& launch : table) {
      const auto [place, is_new] = run.try_emplace(launch.ids(), waiting_.size());
      if (is_new || !waiting_[place->second].agrees_with(launch)) {
        waiting_.push_back(std::move(launch));
      } else {
        waiting_[place->second].take_in(std::move(launch));
      }
    }
  }

  void push_all() {
    for (auto& launch : waiting_) push(std::move(launch));
  }

  bool lack_counters() const { return count_ > 0 && !has_counters_; }

 private:
  void push(Launch launch) {
    auto& target = targets_.try_emplace(launch.number("Process ID"), sink_, launch.number("Process ID")).first->second;
    const auto device = static_cast<std::int32_t>(launch.number("Device"));
    if (const auto capability = in_base_units(launch.label("CC"), ""); capability && *capability < 100) {
      const auto architecture = static_cast<int>(std::lround(*capability * 10));
      if (target.devices.insert(device).second) describe(target.process, device, architecture, launch);
      add_portable_counters(launch.counters, architecture);
    }

    aorta_dispatch dispatch{};
    dispatch.name = sink_.intern(launch.label("Kernel Name"), AORTA_KIND_KERNEL);
    dispatch.device = device;
    dispatch.dispatch_id = ++count_;
    dispatch.stream_id = static_cast<std::uint64_t>(launch.number("Stream"));
    read_shape(launch.label("Grid Size"), dispatch.grid);
    read_shape(launch.label("Block Size"), dispatch.block);
    // ncu runs one kernel at a time and keeps no timestamps, so they are laid end to end.
    dispatch.start_ns = clock_ns_;
    dispatch.end_ns = clock_ns_ += std::llround(launch.duration_ns.value_or(0));
    dispatch.flags = launch.duration_ns ? 0 : AORTA_DISPATCH_UNTIMED;
    target.stream.push(dispatch);

    std::vector<aorta_counter> values;
    for (const auto& [name, value] : launch.counters)
      values.push_back({sink_.intern(name, AORTA_KIND_OTHER), 0, value});
    if (!values.empty()) target.stream.push_counters(dispatch, values);
    has_counters_ = has_counters_ || !values.empty();
  }

  struct Target {
    Target(const sdk::Sink& sink, std::int64_t pid) : process(sink, {"", "ncu", static_cast<std::uint64_t>(pid)}) {}
    sdk::Process process;
    sdk::Stream stream{process};
    std::set<std::int32_t> devices;
  };

  static void describe(const sdk::Process& process, std::int32_t id, int architecture, const Launch& launch) {
    Strings attributes{"architecture", text_of("sm_{}", architecture), "compute_capability",
                       std::to_string(architecture)};
    for (const auto& [key, column] : {std::pair{"multiprocessors", "device__attribute_multiprocessor_count"},

                                      {"memory_clock_khz", "device__attribute_memory_clock_rate"},
                                      {"memory_bus_bits", "device__attribute_global_memory_bus_width"}}) {
      if (const auto value = in_base_units(launch.label(column), ""))
        attributes.insert(attributes.end(), {key, text_of("{:.0f}", *value)});
    }
    const auto name = launch.label("device__attribute_display_name");
    process.device(id, name.empty() ? "NVIDIA GPU" : name, attributes);
  }

  const sdk::Sink& sink_;
  std::vector<Launch> waiting_;
  std::vector<Places> runs_;
  std::map<std::int64_t, Target> targets_;
  std::uint64_t count_ = 0;
  std::int64_t clock_ns_ = 1;
  bool has_counters_ = false;
};

class CsvReader {
 public:
  CsvReader(const sdk::Call& call, std::string path, Launches& launches)
      : call_(call), path_(std::move(path)), launches_(launches) {}

  void read() {
    InputFile file(path_);
    std::string text;
    for (std::string more; !(more = file.read(1U << 20U)).empty();) {
      text += more;
      const auto whole = text.find_last_of("\r\n") + 1;
      for (const auto& line : split(std::string_view(text).substr(0, whole), "\r\n")) take_line(line);
      text.erase(0, whole);
    }
    take_line(text);
    end_table();
    if (file.is_damaged()) call_.warn_of_loss(base_name(path_) + ": the compressed data is cut short or damaged");
    if (skipped_rows_ > 0)
      call_.warn_of_loss(
          text_of("{}: {} skipped: cut short or damaged", base_name(path_), count_of(skipped_rows_, "row")));
    if (!unread_.empty())
      warn("some launches have no value for " + abbreviate(join({unread_.begin(), unread_.end()}, ", "), 300));
  }

 private:
  void warn(const std::string& message) const { call_.warn(text_of("{}: {}", base_name(path_), message)); }

  // The program's own output may lie before and between the rows.
  void take_line(std::string_view line) {
    constexpr std::size_t most_messages = 5;
    if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    if (line.starts_with("==ERROR==") || line.starts_with("==WARNING==")) {
      // The trial reports its own exit code, and free clocks are what was asked for.
      if (has_text(line, "application returned an error code") || has_text(line, "unmodified GPU")) return;
      if (messages_.size() < most_messages && messages_.emplace(line).second) warn(std::string(line));
    } else if (const auto layout = is_row(line) ? std::nullopt : header_in(line)) {
      end_table();
      delimiter_ = layout->delimiter;
      is_quoted_ = line.starts_with('"');
      header_.clear();
      std::ranges::transform(layout->headings, std::back_inserter(header_), as_ncu_spells);
      units_.assign(header_.size(), "");
      if (!contains(header_, "Kernel Name")) throw sdk::Invalid(path_ + " has no column \"Kernel Name\"");
    } else if (!header_.empty() && (is_quoted_ ? line.starts_with('"') : has_text(line, {&delimiter_, 1}))) {
      take_row(split_csv_line(line, delimiter_).value_or(Strings()));
    }
  }

  // By the launch's number at its start, which saves looking at the rest.
  bool is_row(std::string_view line) const {
    return !header_.empty() && line.size() > 1 && is_digit(line[is_quoted_ ? 1 : 0]);
  }

  std::size_t column(const char* name) const {
    return static_cast<std::size_t>(std::ranges::find(header_, name) - header_.begin());
  }

  void take_row(Strings fields) {
    for (auto& field : fields) field = std::string(trim(field));
    const std::array metric{column("Metric Name"), column("Metric Value"), column("Metric Unit")};
    const bool is_details = std::ranges::max(metric) < header_.size();
    // A details page ends with columns for ncu's advice, which a row that has no advice often leaves off.
    const auto needed =
        is_details ? std::max({std::ranges::max(metric), column("ID"), column("Kernel Name")}) + 1 : header_.size();
    if (fields.size() < needed || fields.size() > header_.size() + 1) {
      ++skipped_rows_;
      return;
    }
    const auto& id = fields[column("ID")];
    if (id.empty()) {
      if (!is_details && !std::ranges::all_of(fields, &std::string::empty)) units_ = fields;
      return;
    }
    if (!is_details || (launch_ && launch_->label("ID") != id)) end_launch();
    if (!launch_) {
      launch_.emplace();
      for (std::size_t at = 0; at < std::min(fields.size(), header_.size()); ++at)
        take_value(*launch_, header_[at], fields[at], units_[at]);
    }
    if (is_details) take_value(*launch_, fields[metric[0]], fields[metric[1]], fields[metric[2]]);
  }

  void take_value(Launch& launch, const std::string& name, const std::string& text, const std::string& unit) {
    constexpr double longest_ns = 1e13;
    const bool is_duration = name == duration_counter || name == "Duration";
    if (!is_duration && (!is_additive(name) || name.starts_with("profiler__"))) {
      if (is_label(name)) launch.labels[name] = text;
      return;
    }
    const auto value = in_base_units(text, unit);
    if (!value || (is_duration && *value > longest_ns)) {
      unread_.insert(name);
    } else if (is_duration) {
      launch.duration_ns = value;
      launch.duration_form = name + unit;
    } else {
      launch.counters[name] = *value;
    }
  }

  void end_launch() {
    if (launch_ && launch_->label("Kernel Name").empty()) ++skipped_rows_;
    if (launch_ && !launch_->label("Kernel Name").empty()) table_.push_back(std::move(*launch_));
    launch_.reset();
  }

  void end_table() {
    end_launch();
    launches_.add_table(std::exchange(table_, {}));
  }

  const sdk::Call& call_;
  std::string path_;
  Launches& launches_;
  char delimiter_ = ',';
  bool is_quoted_ = true;
  Strings header_;
  Strings units_;
  std::optional<Launch> launch_;
  std::vector<Launch> table_;
  std::size_t skipped_rows_ = 0;
  std::set<std::string> unread_;
  std::set<std::string, std::less<>> messages_;
};

bool is_binary_report(const std::string& path) { return path.ends_with(".ncu-rep"); }

}  // namespace

bool recognise(const sdk::Call& /*call*/, const std::string& path, bool is_folder) {
  if (is_folder || is_binary_report(path)) return !is_folder;
  const auto is_header = [](const std::string& line) { return header_in(line).has_value(); };
  constexpr std::size_t head_bytes = 1U << 16U;
  // An archive may hold a table, after bytes that are no text.
  const auto head = head_of_file(path, head_bytes);
  return std::ranges::any_of(split(head.substr(0, head.find('\0')), "\r\n"), is_header) ||
         ((has_text(head, "Process Name") || head.size() == head_bytes) &&
          csv::find_late_header(path, {"Process Name"}, has_ncus_columns));
}

void read(const sdk::Call& call, const sdk::Input& input, const sdk::Sink& sink) {
  const auto files = input.files();
  Launches launches(sink);
  for (const auto& path : files) {
    if (!is_binary_report(path)) {
      CsvReader(call, path, launches).read();
      continue;
    }
    const auto advice = path + " has to be converted first: ncu --import FILE --csv --page raw --print-units base";
    if (std::ranges::all_of(files, is_binary_report)) throw sdk::Invalid(advice);
    call.warn(advice);
  }
  launches.push_all();
  if (launches.lack_counters())
    call.warn(
        text_of("{}: it has no counters that can be added up. Record with --page raw, and names that end in .sum.",
                base_name(files.front())));
}

}  // namespace aorta::ncu
