#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/text.hpp"

namespace aorta::csv {

// The shape of a table that has one column of free text, a name, among columns of numbers and plain words.
// Profilers quote names without escaping what is in them, so a row is split from both ends, and what is left in
// the middle is the name.
struct Layout {
  Strings columns;     // in lower case, letters and digits only
  Strings headings{};  // as written
  std::size_t name_column = 0;
  char delimiter = ',';
  // A doubled quote stands for one, as it does in any file that a profiler did not write itself.
  bool escapes_quotes = true;
  std::uint64_t data_offset = 0;
  std::uint64_t header_line = 0;  // from 1

  // The first of these that is a column, or -1.
  int find(std::initializer_list<std::string_view> names) const;
  bool has(std::string_view name) const { return contains(columns, name); }
};

// A heading in the form of Layout::columns.
std::string column_key(std::string_view heading);

inline constexpr std::uint64_t most_lines_above_header = 20;

// The first line, among a few that may be titles or blank, whose columns `accept` takes. It also sets name_column.
std::optional<Layout> find_header(std::string_view head, const std::function<bool(Layout&)>& accept);

// The name that a raw field holds; nothing if the field cannot be a whole name, as when the row is ragged.
std::optional<std::string> decode_name(std::string_view field, const Layout& layout);

// The fields of a record, with the name decoded. This is the slow and careful way; Reader uses it as a fallback.
std::optional<Strings> split_record(std::string_view record, const Layout& layout);

// Whether a line is a record by itself, and not a piece of a name that holds line breaks.
bool is_whole_record(std::string_view line, const Layout& layout);

// Offsets that cut the rows into about `count` parts of whole records. The last is past any end of file.
std::vector<std::uint64_t> part_boundaries(const std::string& path, const Layout& layout, std::size_t count);

}  // namespace aorta::csv
