#include "plugins/shared/csv/layout.hpp"

#include "plugins/shared/csv/fields.hpp"
#include "support/input_file.hpp"

namespace aorta::csv {
namespace {

// Whether a quote inside this text looks like the end of a field: `",12` or `","12`.
bool holds_field_boundary(std::string_view text, char delimiter) {
  for (auto at = text.find('"'); at != std::string_view::npos; at = text.find('"', at + 1)) {
    if (at + 1 == text.size() || text[at + 1] != delimiter) continue;
    auto next = text.substr(at + 2);
    if (next.starts_with('"')) next.remove_prefix(1);
    const auto after = std::min(next.find_first_not_of("0123456789"), next.size());
    if (after == next.size() || next[after] == delimiter ||
        (after > 0 && (next[after] == '"' || next[after] == '\n' || next[after] == '\r')))
      return true;
  }
  return false;
}

std::optional<Strings> split_from_both_ends(std::string_view record, const Layout& layout) {
  Strings fields(layout.columns.size());
  for (std::size_t column = 0; column < layout.name_column; ++column) {
    const auto end = record.find(layout.delimiter);
    if (end == std::string_view::npos) return std::nullopt;
    fields[column] = bare(record.substr(0, end));
    record.remove_prefix(end + 1);
  }
  for (auto column = fields.size() - 1; column > layout.name_column; --column) {
    const auto start = record.rfind(layout.delimiter);
    if (start == std::string_view::npos) return std::nullopt;
    fields[column] = bare(record.substr(start + 1));
    record = record.substr(0, start);
  }
  auto name = decode_name(record, layout);
  if (!name || std::ranges::any_of(
                   fields, [](const std::string& field) { return field.find_first_of("\"\n") != std::string::npos; }))
    return std::nullopt;
  fields[layout.name_column] = std::move(*name);
  return fields;
}

}  // namespace

std::string column_key(std::string_view heading) {
  auto key = lower(heading);
  std::erase_if(key, [](char c) { return !is_letter(c) && !is_digit(c); });
  return key;
}

int Layout::find(std::initializer_list<std::string_view> names) const {
  for (const auto name : names) {
    if (const auto found = std::ranges::find(columns, name); found != columns.end())
      return static_cast<int>(found - columns.begin());
  }
  return -1;
}

std::optional<Layout> find_header(std::string_view head, const std::function<bool(Layout&)>& accept) {
  const bool has_mark = head.starts_with("\xEF\xBB\xBF");
  std::size_t start = has_mark ? 3 : 0;
  for (std::uint64_t number = 1; number <= most_lines_above_header && start < head.size(); ++number) {
    const auto line = head.substr(start, head.find('\n', start) - start);
    start += line.size() + 1;
    for (const char delimiter : {',', ';', '\t', '|'}) {
      const auto headings = contains(line, delimiter) ? split_csv_line(line, delimiter) : std::nullopt;
      if (!headings) continue;
      Layout layout{
          .columns = {}, .headings = *headings, .delimiter = delimiter, .data_offset = start, .header_line = number};
      for (const auto& heading : *headings) layout.columns.push_back(column_key(heading));
      layout.escapes_quotes =
          has_mark || number > 1 || delimiter != ',' || !line.starts_with('"') || line.ends_with('\r');
      if (accept(layout)) return layout;
    }
  }
  return std::nullopt;
}

std::optional<std::string> decode_name(std::string_view field, const Layout& layout) {
  field = trim(field);
  if (!field.starts_with('"')) {
    const bool is_plain =
        std::ranges::none_of(field, [&](char c) { return c == '"' || c == '\n' || c == layout.delimiter; });
    return is_plain ? std::optional<std::string>(field) : std::nullopt;
  }
  if (field.size() < 2 || !field.ends_with('"')) return std::nullopt;
  const auto inner = field.substr(1, field.size() - 2);
  if (layout.escapes_quotes && !contains(replace_all(inner, "\"\"", ""), '"')) return replace_all(inner, "\"\"", "\"");
  return holds_field_boundary(inner, layout.delimiter) ? std::nullopt : std::optional<std::string>(inner);
}

std::optional<Strings> split_record(std::string_view record, const Layout& layout) {
  while (record.ends_with('\n') || record.ends_with('\r')) record.remove_suffix(1);
  if (auto fields = split_from_both_ends(record, layout)) return fields;
  // Another column holds the delimiter, as a number with thousands separators does.
  auto fields = split_csv_line(record, layout.delimiter);
  while (fields && fields->size() > layout.columns.size() && fields->back().empty()) fields->pop_back();
  // Spreadsheets leave off empty cells at the end of a row, if their columns have no heading either.
  while (fields && fields->size() < layout.columns.size() && layout.columns[fields->size()].empty())
    fields->emplace_back();
  return fields && fields->size() == layout.columns.size() ? fields : std::nullopt;
}

bool is_whole_record(std::string_view line, const Layout& layout) {
  if (!split_record(line, layout)) return false;
  if (layout.escapes_quotes) return std::ranges::count(line, '"') % 2 == 0;
  // The profiler quotes all its text, which a line from the inside of a name is unlikely to mimic.
  for (std::size_t column = 0; column < layout.name_column; ++column) {
    const auto field = line.substr(0, line.find(layout.delimiter));
    const bool is_quoted = field.size() >= 2 && field.starts_with('"') && field.ends_with('"');
    if (!is_quoted && (field.empty() || !std::ranges::all_of(field, is_digit))) return false;
    line.remove_prefix(std::min(field.size() + 1, line.size()));
  }
  return line.starts_with('"');
}

std::vector<std::uint64_t> part_boundaries(const std::string& path, const Layout& layout, std::size_t count) {
  std::vector<std::uint64_t> boundaries{layout.data_offset};
  const auto size = file_size(path);
  if (count > 1 && InputFile(path).is_compressed()) count = 1;
  for (std::size_t part = 1; part < count; ++part) {
    // A name can hold a line break, so the cut goes after a line that is a whole record by itself.
    const auto from = std::max(boundaries.back(), size / count * part);
    const auto text = InputFile(path, from).read(1U << 16U);
    for (auto start = text.find('\n'), end = start;
         start != std::string::npos && (end = text.find('\n', start + 1)) != std::string::npos; start = end) {
      if (!is_whole_record(std::string_view(text).substr(start + 1, end - start), layout)) continue;
      boundaries.push_back(from + end + 1);
      break;
    }
  }
  boundaries.push_back(UINT64_MAX);
  return boundaries;
}

}  // namespace aorta::csv
