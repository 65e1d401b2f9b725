#include "plugins/shared/csv/reader.hpp"

#include "support/error.hpp"

namespace aorta::csv {
namespace {

// Small enough that a block is still in the second-level cache when it is scanned and parsed.
constexpr std::size_t read_block_bytes = 1U << 17U;
constexpr const char* wrong_shape = "skipped: the fields do not line up with the header's";
constexpr const char* cut_short = "skipped: the last line is cut short, as when the profiler is killed";

constexpr const char* broken_compression = "or more lost: the compressed data is cut short or damaged";

constexpr const char* zero_hole = "or more lost: a stretch of the file is zeros, as after a crash or on a full disk";

bool opens_quoted_name(std::string_view line, const Layout& layout) {
  for (std::size_t column = 0; column < layout.name_column; ++column) {
    const auto end = line.find(layout.delimiter);
    if (end == std::string_view::npos) return false;
    line.remove_prefix(end + 1);
  }
  return line.starts_with('"') && decode_name(std::string(line) + '"', layout);
}

// Empty cells only. An odd quote opens a name that starts with a line break.
bool is_blank_row(std::string_view line, char delimiter) {
  const auto is_filler = [&](char c) { return c == delimiter || contains(std::string_view(" \t\r\n\"\x1A"), c); };
  return std::ranges::all_of(line, is_filler) && std::ranges::count(line, '"') % 2 == 0;
}

}  // namespace

bool Flaws::is_cut_short() const {
  return kinds.contains(cut_short) || kinds.contains(broken_compression) || kinds.contains(zero_hole);
}

Reader::Reader(const std::string& path, const Layout& layout, std::uint64_t begin, std::uint64_t end, Intern intern)
    : layout_(layout),
      column_count_(layout.columns.size()),
      name_column_(layout.name_column),
      intern_(std::move(intern)),
      file_(path, begin),
      bytes_left_(end - begin) {
  reserve(file_.is_compressed() ? read_block_bytes : std::min<std::uint64_t>(read_block_bytes, file_size(path) + 1));
}

void Reader::reserve(std::size_t capacity) {
  // NOLINTBEGIN(modernize-avoid-c-arrays)
  auto larger = std::make_unique_for_overwrite<char[]>(capacity + 1 + scan_padding);
  separators_ = std::make_unique_for_overwrite<std::uint32_t[]>(capacity + 2 + scan_padding);
  line_ends_ = std::make_unique_for_overwrite<std::uint32_t[]>(capacity + 2);
  // NOLINTEND(modernize-avoid-c-arrays)
  std::copy_n(buffer_.get(), filled_, larger.get());
  buffer_ = std::move(larger);
  capacity_ = capacity;
  separators_[0] = UINT32_MAX;
}

bool Reader::refill() {
  flaws_.lines += line_count_;
  line_ = line_count_ = 0;
  std::memmove(buffer_.get(), buffer_.get() + scanned_, filled_ - scanned_);
  filled_ -= std::exchange(scanned_, 0);
  while (scanned_ == 0) {
    if (filled_ >= longest_record_bytes) {
      fail("a line is longer than the limit of {} MiB; are its line ends missing?", longest_record_bytes >> 20U);
    }
    if (filled_ == capacity_) reserve(2 * capacity_);
    const auto count = file_.read(buffer_.get() + filled_, std::min<std::uint64_t>(capacity_ - filled_, bytes_left_));
    filled_ += count;
    bytes_left_ -= count;
    if (filled_ == 0) {
      drop_pending();
      if (file_.is_damaged()) note_flaw_at(flaws_.lines, broken_compression, {});
      return false;
    }
    if (count == 0) {
      buffer_[filled_++] = '\n';
      unterminated_ = true;
    }
    scanned_ = std::string_view(buffer_.get(), filled_).rfind('\n') + 1;
  }
  std::memset(buffer_.get() + filled_, 0, scan_padding);
  const std::string_view lines(buffer_.get(), scanned_);
  if (const auto hole = lines.find(std::string(8, '\0')); hole != std::string_view::npos)
    note_flaw_at(flaws_.lines + count_lines(lines.substr(0, hole)), zero_hole, {});
  static const auto scan = available_scanners().front();
  line_count_ = scan(buffer_.get(), scanned_, layout_.delimiter, {separators_.get() + 1, line_ends_.get()});
  return true;
}

Reader::CachedName Reader::look_up(std::string_view field) {
  auto known = names_.find(field);
  if (known == names_.end()) {
    const auto name = decode_name(field, layout_);
    // A bare number in a name's place is a shifted column, which recover() will judge.
    if (!name || std::ranges::all_of(trim(field), is_digit)) return {};
    known = names_.emplace(field, intern_(*name)).first;
  }
  return {known->first, known->second};
}

bool Reader::adopt(const Strings& fields) {
  repaired_text_.clear();
  repaired_separators_.assign(1, UINT32_MAX);
  for (const auto& text : fields) {
    repaired_separators_.push_back(static_cast<std::uint32_t>(repaired_text_.append(text).size()));
    repaired_text_ += '\n';
  }
  repaired_text_.append(8, '\0');
  text_ = repaired_text_.data();
  front_ = back_ = repaired_separators_.data();
  name_ = intern_(fields[name_column_]);
  return true;
}

void Reader::drop_pending() {
  if (pending_.empty()) return;
  const auto lines = count_lines(pending_);
  const bool is_last = unterminated_ && filled_ == 0;
  for (std::size_t line = 0; line < lines; ++line)
    note_flaw_at(pending_line_ + line, is_last ? cut_short : wrong_shape, {});
  pending_.clear();
}

bool Reader::recover(std::uint32_t first, std::uint32_t last) {
  const std::uint32_t start = separators_[first] + 1;
  const std::string_view line(buffer_.get() + start, separators_[last] + 1 - start);
  const bool is_blank = is_blank_row(line, layout_.delimiter);
  if (is_blank && pending_.empty()) return false;
  // A line that is a whole record never continues another, so a ragged row cannot swallow its neighbour.
  const bool may_be_record = !is_blank && (pending_.empty() || is_whole_record(line, layout_));
  if (const auto fields = may_be_record ? split_record(line, layout_) : std::nullopt) {
    drop_pending();
    return adopt(*fields);
  }
  if (pending_.empty() && opens_quoted_name(line, layout_)) {
    pending_line_ = flaws_.lines + line_ - 1;
    pending_ = line;
  } else if (pending_.empty()) {
    note_flaw(is_unterminated() ? cut_short : wrong_shape);
  } else {
    pending_ += line;
    if (const auto fields = split_record(pending_, layout_)) {
      pending_.clear();
      return adopt(*fields);
    }
    if (count_lines(pending_) > 100) drop_pending();
  }
  return false;
}

void Reader::note_flaw_at(std::uint64_t line, const std::string& what, std::string_view example) {
  auto& kind = flaws_.kinds[what];
  // Several fields of one row may have the same flaw.
  if (kind.rows > 0 && line == kind.last_line) return;
  kind.last_line = line;
  if (kind.rows++ > 0) return;
  kind.first_line = line;
  kind.example = abbreviate(printable(bare(example)), 60);
}

void Reader::note_flaw(const std::string& what, std::string_view example) {
  note_flaw_at(flaws_.lines + line_ - 1, what, example);
}

void Reader::skip_row(std::string_view cause, std::string_view example) {
  note_flaw(is_unterminated() ? cut_short : text_of("skipped: {}", cause), example);
}

Strings describe_flaws(const std::string& path, const Layout& layout, const std::vector<Flaws>& parts) {
  std::map<std::string, Flaws::Kind> kinds;
  auto lines_before = layout.header_line;
  for (const auto& part : parts) {
    for (const auto& [what, kind] : part.kinds) {
      const auto [entry, is_new] =
          kinds.try_emplace(what, Flaws::Kind{0, lines_before + kind.first_line + 1, kind.example});
      entry->second.rows += kind.rows;
    }
    lines_before += part.lines;
  }
  Strings messages;
  for (const auto& [what, kind] : kinds) {
    const auto example = kind.example.empty() ? "" : text_of(", with '{}'", kind.example);
    messages.push_back(text_of("{}:{}: {} {} ({} line {}{})", path, kind.first_line, count_of(kind.rows, "row"), what,
                               kind.rows > 1 ? "first at" : "at", kind.first_line, example));
  }
  return messages;
}

}  // namespace aorta::csv
