#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"
#include "support/value.hpp"

namespace aorta {

// Rows of plain text. Each rendering escapes the cells for its own format.
class Table {
 public:
  // A heading that starts with '>' aligns its column to the right on a terminal.
  explicit Table(const Strings& headings);
  void add(Strings row) { rows_.push_back(std::move(row)); }
  // A line of its own on a terminal, which widens no column.
  void add_heading(std::string text) { headings_.emplace_back(rows_.size(), std::move(text)); }
  bool empty() const { return rows_.size() == 1; }

  std::string to_text() const;
  std::string to_markdown() const;

 private:
  std::vector<Strings> rows_;
  std::vector<bool> align_right_;
  std::vector<std::pair<std::size_t, std::string>> headings_;  // each with the row that follows it
};

// Text that no Markdown renderer takes for markup or HTML.
std::string markdown_text(std::string_view text);

// One CSV field. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_text(std::string_view text);
// One line, with numbers as JSON has them and nothing for null.
std::string csv_row(const Value::Array& values);

}  // namespace aorta
