#include "plugins/collectors/nsys/stats.hpp"

#include <cmath>

#include "plugins/shared/copies.hpp"
#include "plugins/shared/csv/late_header.hpp"
#include "plugins/shared/csv/reader.hpp"
#include "support/error.hpp"

namespace aorta::nsys {
namespace {

using Content = StatsTable::Content;

// A column whose heading ends in its unit, as "Duration (us)" does.
struct Quantity {
  Quantity(const csv::Layout& layout, std::initializer_list<std::string_view> stems) {
    for (std::size_t at = 0; at < layout.headings.size() && column < 0; ++at) {
      const auto heading = lower(layout.headings[at]);
      const auto open = std::min(heading.find('('), heading.size());
      if (!contains(stems, trim(std::string_view(heading).substr(0, open)))) continue;
      column = static_cast<int>(at);
      for (const auto& [unit, factor] : {std::pair{"(us", 1e3},
                                         {"(\xCE\xBC", 1e3},
                                         {"(\xC2\xB5", 1e3},
                                         {"(ms", 1e6},
                                         {"(s", 1e9},
                                         {"(kb", 1e3},
                                         {"(mb", 1e6},
                                         {"(gb", 1e9},
                                         {"(kib", 0x1p10},
                                         {"(mib", 0x1p20},
                                         {"(gib", 0x1p30}}) {
        if (heading.substr(open).starts_with(unit)) scale = factor;
      }
    }
  }

  std::optional<std::int64_t> of(const csv::Reader& row) const {
    if (column < 0) return std::nullopt;
    if (const auto whole = row.integer(column); scale == 1 && whole.is_exact()) return whole.value;
    const auto number = parse_number(replace_all(csv::bare(row.field(column)), ",", ".")).value_or(-1) * scale;
    return number >= 0 && number < 4e18 ? std::optional<std::int64_t>(std::llround(number)) : std::nullopt;
  }

  int column = -1;
  double scale = 1;
};

Quantity total_time(const csv::Layout& layout) { return {layout, {"total time"}}; }

class TableReader {
 public:
  // With no stream it only sums.
  TableReader(const StatsTable& table, sdk::Sink sink, sdk::Stream* stream)
      : table_(table),
        layout_(table.layout),
        sink_(sink),
        stream_(stream),
        row_(table.path, layout_, layout_.data_offset, table.end,
             [this](const std::string& name) { return intern(name); }) {}

  KernelSum read() {
    while (row_.next()) table_.content == Content::gpu_trace ? trace_row() : total_row();
    return sum_;
  }

  void report(const sdk::Call& call) {
    const auto flaws = row_.take_flaws();
    for (const auto& message : csv::describe_flaws(table_.path, layout_, {flaws}))
      table_.content == Content::api_totals ? call.warn(message) : call.warn_of_loss(message);
    if (rows_ == 0) call.warn(table_.path + " has a header and no rows");
  }

 private:
  std::uint32_t intern(const std::string& name) {
    const bool is_copy = name.starts_with("[CUDA mem") || name.starts_with("[CUDA Unified");
    const auto kind =
        table_.content == Content::api_totals ? AORTA_KIND_API_CALL : (is_copy ? AORTA_KIND_COPY : AORTA_KIND_KERNEL);
    const auto token = sink_.intern(is_copy ? copy_direction(name) : name, kind);
    if (is_copy) copies_.insert(token);
    return token;
  }

  void count(std::uint64_t calls, std::int64_t ns) {
    sum_.first += calls;
    __builtin_add_overflow(sum_.second, ns, &sum_.second);
  }

  std::string_view text(const char* column) const {
    const auto at = layout_.find({column});
    return at >= 0 ? csv::bare(row_.field(at)) : "";
  }

  // "Tesla V100-SXM2-16GB (0)"
  std::int32_t device() const {
    const auto label = text("device");
    const auto number = label.substr(label.rfind('(') + 1);
    return static_cast<std::int32_t>(parse_integer(number.substr(0, number.find(')'))).value_or(AORTA_NO_DEVICE));
  }

  void trace_row() {
    const auto start = start_.of(row_);
    const auto duration = duration_.of(row_);
    if (!start || !duration || *start > INT64_MAX - *duration)
      return row_.skip_row("the start or the duration is not a number");
    ++rows_;
    const bool is_copy = copies_.contains(row_.name()) || text("grdx").empty();
    if (!is_copy) count(1, *duration);
    if (stream_ == nullptr) return;
    const auto correlation = row_.id(layout_.find({"corrid"}));
    const auto lane = row_.id(layout_.find({"strm"}));
    if (!is_copy) {
      return stream_->push(aorta_dispatch{.name = row_.name(),
                                          .device = device(),
                                          .start_ns = *start,
                                          .end_ns = *start + *duration,
                                          .correlation_id = correlation,
                                          .stream_id = lane});
    }
    const auto is = [&](std::string_view kind) { return text("srcmemkd") == kind || text("dstmemkd") == kind; };
    stream_->push(aorta_copy{
        row_.name(), device(), *start, *start + *duration, correlation, lane,
        static_cast<std::uint64_t>(bytes_.of(row_).value_or(0)),
        is("Pageable") ? AORTA_MEMORY_PAGEABLE : (is("Pinned") ? AORTA_MEMORY_PINNED : AORTA_MEMORY_UNKNOWN)});
  }

  void total_row() {
    const auto total = total_.of(row_);
    if (!total) return row_.skip_row("the total time is not a number");
    ++rows_;
    const auto calls = row_.id(layout_.find({"instances", "numcalls"}));
    count(calls, *total);
    const auto most = most_.of(row_).value_or(0);
    if (stream_ != nullptr) {
      stream_->push(aorta_total{row_.name(),
                                table_.content == Content::api_totals ? AORTA_KIND_API_CALL : AORTA_KIND_KERNEL, calls,
                                *total, std::min(least_.of(row_).value_or(0), most), most});
    }
  }

  const StatsTable& table_;
  const csv::Layout& layout_;
  sdk::Sink sink_;
  sdk::Stream* stream_;
  Quantity start_{layout_, {"start"}};
  Quantity duration_{layout_, {"duration"}};
  Quantity bytes_{layout_, {"bytes"}};
  Quantity total_ = total_time(layout_);
  Quantity least_{layout_, {"min", "minimum"}};
  Quantity most_{layout_, {"max", "maximum"}};
  std::set<aorta_name> copies_;
  csv::Reader row_;
  KernelSum sum_;
  std::size_t rows_ = 0;
};

bool take_columns(csv::Layout& layout, StatsTable& table) {
  if (!layout.has("name")) return false;
  layout.name_column = static_cast<std::size_t>(layout.find({"name"}));
  const auto has_stem = [&](std::string_view stem) {
    return std::ranges::any_of(layout.columns, [&](const std::string& column) { return column.starts_with(stem); });
  };
  if (has_stem("start") && has_stem("duration") && layout.has("grdx")) return true;
  table.content = layout.has("instances") ? Content::kernel_totals : Content::api_totals;
  return has_stem("totaltime") && layout.find({"instances", "numcalls"}) >= 0;
}

// Of kernels or launches, at any place in the file.
bool has_late_table(const std::string& path) {
  return csv::find_late_header(path, {"Total Time (", "Start ("},
                               [](csv::Layout& layout) {
                                 StatsTable table;
                                 return take_columns(layout, table) && table.content != Content::api_totals;
                               })
      .has_value();
}

std::optional<StatsTable> identify_head(const std::string& path, const std::string& head) {
  StatsTable table{path};
  const auto layout = csv::find_header(head, [&](csv::Layout& candidate) { return take_columns(candidate, table); });
  if (!layout) return std::nullopt;
  table.layout = *layout;
  if (table.content != Content::api_totals) return table;
  // The table of the operating system's calls has the same columns.
  const auto rows = split(std::string_view(head).substr(std::min<std::size_t>(head.size(), layout->data_offset)), "\n");
  const auto first = rows.empty() ? std::nullopt : csv::split_record(rows.front() + "\n", *layout);
  return first && (*first)[layout->name_column].starts_with("cu") ? std::optional(table) : std::nullopt;
}

constexpr std::size_t head_bytes = 16384;

std::string read_head(const std::string& path, std::uint64_t offset) {
  auto head = InputFile(path, offset).read(head_bytes);
  return head.substr(0, head.find('\0'));
}

bool is_heading(std::string_view line) {
  const auto start = lower(line.substr(line.starts_with('"') ? 1 : 0, 8));
  return start.starts_with("time (%") || start.starts_with("time(%") || start.starts_with("start (");
}

// Where each table's heading starts, and where the one before it ends: at the blank line, if there is one.
std::vector<std::pair<std::uint64_t, std::uint64_t>> find_later_headings(const std::string& path) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> found;
  InputFile file(path);
  std::string text;
  std::uint64_t offset = 0;
  std::uint64_t rows_end = 0;
  std::uint64_t lines = 0;
  for (std::string more; !(more = file.read(1U << 20U)).empty() && text.size() < csv::longest_record_bytes;) {
    text += more;
    std::size_t at = 0;
    for (auto end = text.find('\n'); end != std::string::npos; at = end + 1, end = text.find('\n', at)) {
      // A progress bar leaves its last line open.
      if (const auto bar = std::string_view(text).substr(at, end - at).rfind('\r', end - at - 2);
          end > at + 1 && bar != std::string::npos)
        at += bar + 1;
      const auto line = std::string_view(text).substr(at, end - at);
      const bool is_late = ++lines > csv::most_lines_above_header || offset + end >= head_bytes;
      if ((rows_end > 0 || is_late) && offset + at > 0 && is_heading(line)) found.emplace_back(offset + at, rows_end);
      if (!line.empty() && (is_digit(line.front()) || is_heading(line) || line.front() == '"'))
        rows_end = offset + end + 1;
    }
    text.erase(0, at);
    offset += at;
  }
  return found;
}

}  // namespace

bool has_stats(const std::string& path) {
  try {
    const auto head = read_head(path, 0);
    const auto first_line = lower(head.substr(0, head.find_first_of("\r\n")));
    return identify_head(path, head) || (has_text(first_line, ",grdx,") && has_text(first_line, "start (")) ||
           (has_text(first_line, "total time (") && has_text(first_line, ",instances,") &&
            first_line.ends_with(",name")) ||
           ((head.size() == head_bytes || has_text(head, "Total Time (") || has_text(head, "Start (")) &&
            has_late_table(path));
  } catch (const SystemError&) {
    return false;
  }
}

std::vector<StatsTable> find_tables(const std::string& path) {
  auto headings = find_later_headings(path);
  headings.emplace_back(0, UINT64_MAX);
  std::vector<StatsTable> tables;
  std::uint64_t start = 0;
  for (const auto& [next, end] : headings) {
    if (auto table = identify_head(path, read_head(path, start).substr(0, end - start))) {
      table->layout.data_offset += start;
      table->end = end;
      tables.push_back(std::move(*table));
    }
    start = next;
  }
  if (tables.empty())
    throw sdk::Invalid(
        path + " has the headings of nsys stats, but lacks a column, or its lines end in a bare carriage return");
  return tables;
}

void read_table(const StatsTable& table, const std::set<KernelSum>& known, const sdk::Call& call,
                const sdk::Sink& sink) {
  if (!known.empty() && table.content != Content::api_totals &&
      known.contains(TableReader(table, sink, nullptr).read()))
    return;
  const sdk::Process process(sink, {.format = "nsys csv", .flags = AORTA_PROCESS_ALONE});
  sdk::Stream stream(process);
  TableReader reader(table, sink, &stream);
  reader.read();
  reader.report(call);
}

}  // namespace aorta::nsys
