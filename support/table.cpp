#include "support/table.hpp"

#include "support/json.hpp"

namespace aorta {
namespace {

struct Grid {
  std::vector<Strings> rows;
  std::vector<std::size_t> widths;
};

Grid lay_out(std::vector<Strings> rows, std::string (*escape)(std::string_view)) {
  std::vector<std::size_t> widths(rows.front().size());
  for (auto& row : rows) {
    row.resize(widths.size());
    for (std::size_t column = 0; column < row.size(); ++column) {
      row[column] = escape(row[column]);
      widths[column] = std::max(widths[column], character_count(row[column]));
    }
  }
  return {std::move(rows), std::move(widths)};
}

// An underscore inside a word is never emphasis, and names are full of them.
bool is_inside_word(std::string_view text, std::size_t at) {
  const auto before = text.find_last_not_of('_', at);
  const auto after = text.find_first_not_of('_', at);
  return before != std::string_view::npos && after != std::string_view::npos && is_word_character(text[before]) &&
         is_word_character(text[after]);
}

}  // namespace

Table::Table(const Strings& headings) : rows_(1) {
  for (const auto& heading : headings) {
    align_right_.push_back(heading.starts_with('>'));
    rows_[0].push_back(heading.substr(align_right_.back() ? 1 : 0));
  }
}

std::string Table::to_text() const {
  const auto grid = lay_out(rows_, printable);
  std::string out;
  for (const auto& row : grid.rows) {
    for (const auto& [before, heading] : headings_)
      out += &row == grid.rows.data() + before ? printable(heading) + ":\n" : "";
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(grid.widths[column] - character_count(row[column]), ' ');
      line.append(align_right_[column] ? padding + row[column] : row[column] + padding).append("  ");
    }
    out.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  }
  return out;
}

std::string Table::to_markdown() const {
  const auto grid = lay_out(rows_, markdown_text);
  std::string out;
  for (const auto& row : grid.rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      out.append("| ").append(row[column]).append(grid.widths[column] - character_count(row[column]) + 1, ' ');
    }
    out += "|\n";
    if (&row != grid.rows.data()) continue;
    for (const auto width : grid.widths) out.append("|").append(width + 2, '-');
    out += "|\n";
  }
  return out;
}

std::string markdown_text(std::string_view text) {
  const auto clean = printable(text);
  std::string out;
  for (std::size_t at = 0; at < clean.size(); ++at) {
    const char c = clean[at];
    if (c == '<' || c == '>' || c == '&') {
      out += c == '&' ? "&amp;" : (c == '<' ? "&lt;" : "&gt;");
      continue;
    }
    if (contains(std::string_view("\\`*[]|~$"), c) || (c == '_' && !is_inside_word(clean, at))) out += '\\';
    out += c;
  }
  return out;
}

std::string csv_row(const Value::Array& values) {
  std::string line;
  for (const auto& value : values)
    line.append(value.is_number() || value.is_boolean() ? to_json(value) : csv_text(value.text())).append(",");
  line.back() = '\n';
  return line;
}

std::string csv_text(std::string_view text) {
  std::string field = valid_utf8(text);
  const auto first = field.find_first_not_of(' ');
  if (first != std::string::npos && contains(std::string_view("=+-@\t\r"), field[first])) field.insert(0, 1, '\'');
  if (field.find_first_of(",;\t\"\r\n") == std::string::npos) return field;
  return std::string("\"").append(replace_all(field, "\"", "\"\"")).append("\"");
}

}  // namespace aorta
