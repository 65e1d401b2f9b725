#pragma once

#include <array>
#include <bit>
#include <functional>
#include <map>
#include <memory>
#include <unordered_map>

#include "plugins/shared/csv/fields.hpp"
#include "plugins/shared/csv/layout.hpp"
#include "plugins/shared/csv/scan.hpp"
#include "support/input_file.hpp"

namespace aorta::csv {

inline constexpr std::size_t longest_record_bytes = 4U << 20U;

// Rows of one part that had a flaw, by what was done about it.
struct Flaws {
  struct Kind {
    std::uint64_t rows = 0;
    std::uint64_t first_line = 0;  // within the part, from 0
    std::string example;
    std::uint64_t last_line = 0;
  };
  std::map<std::string, Kind> kinds;
  std::uint64_t lines = 0;

  // Whether the file ends before the profiler had ended it, so that rows may be missing which nobody has counted.
  bool is_cut_short() const;
};

// Reads the records between two offsets of a file. A sound row costs no allocation and no copy.
class Reader {
 public:
  // Turns a name into a token other than 0. It is called once for each distinct name.
  using Intern = std::function<std::uint32_t(const std::string&)>;

  Reader(const std::string& path, const Layout& layout, std::uint64_t begin, std::uint64_t end, Intern intern);

  // Moves to the next row that has the header's shape. Others are noted as flaws.
  [[gnu::always_inline]] bool next() {
    while (line_ < line_count_ || refill()) {
      const std::uint32_t first = line_ == 0 ? 0 : line_ends_[line_ - 1] + 1;
      const std::uint32_t last = line_ends_[line_++] + 1;
      if (last - first >= column_count_ && pending_.empty()) {
        text_ = buffer_.get();
        front_ = separators_.get() + first;
        back_ = separators_.get() + last - column_count_;
        name_ = token_of(field(static_cast<int>(name_column_)));
        if (name_ != 0) return true;
      }
      if (recover(first, last)) return true;
    }
    return false;
  }

  std::uint32_t name() const { return name_; }
  // As it stands in the file, quotes and all.
  [[gnu::always_inline]] std::string_view field(int column) const {
    const auto at = static_cast<std::size_t>(column);
    const std::uint32_t start = (at <= name_column_ ? front_ : back_)[at] + 1;
    return {text_ + start, (at < name_column_ ? front_ : back_)[at + 1] - start};
  }
  [[gnu::always_inline]] Integer integer(int column) const { return parse_field(field(column), layout_.delimiter); }
  // For ids, where a missing column or value means 0.
  [[gnu::always_inline]] std::uint64_t id(int column) const {
    return column < 0 ? 0 : static_cast<std::uint64_t>(integer(column).value);
  }

  // The file ends in this row with no newline, so its last field may have been cut short.
  bool is_unterminated() const { return unterminated_ && line_ == line_count_; }
  // `what` continues "3 rows ...", as in "skipped: the name is blank".
  void note_flaw(const std::string& what, std::string_view example = {});
  void skip_row(std::string_view cause, std::string_view example = {});
  // After next() has returned false.
  Flaws take_flaws() { return std::move(flaws_); }

 private:
  struct CachedName {
    std::string_view field;
    std::uint32_t token = 0;
  };

  std::uint32_t token_of(std::string_view field) {
    std::uint64_t key = field.size();
    if (field.size() >= 8) {
      const auto word_at = [&](std::size_t at) {
        std::uint64_t word = 0;
        std::memcpy(&word, field.data() + at, sizeof word);
        return word;
      };
      key += word_at(0) + std::rotl(word_at((field.size() - 8) / 2), 21) + std::rotl(word_at(field.size() - 8), 42);
    } else {
      for (const char c : field) key = key << 8U | static_cast<unsigned char>(c);
    }
    key *= 0x9E3779B97F4A7C15U;
    auto& cached = recent_names_[key >> 54U];
    if (cached.token == 0 || cached.field != field) cached = look_up(field);
    return cached.token;
  }

  CachedName look_up(std::string_view field);
  bool refill();
  void reserve(std::size_t capacity);
  bool recover(std::uint32_t first, std::uint32_t last);
  bool adopt(const Strings& fields);
  void drop_pending();
  void note_flaw_at(std::uint64_t line, const std::string& what, std::string_view example);

  const Layout& layout_;
  std::size_t column_count_;
  std::size_t name_column_;
  Intern intern_;
  InputFile file_;
  std::uint64_t bytes_left_;

  // NOLINTBEGIN(modernize-avoid-c-arrays): a vector would clear megabytes for every small file.
  std::unique_ptr<char[]> buffer_;
  std::unique_ptr<std::uint32_t[]> separators_;  // the first entry stands for the newline before the buffer
  std::unique_ptr<std::uint32_t[]> line_ends_;
  // NOLINTEND(modernize-avoid-c-arrays)
  std::size_t capacity_ = 0;
  std::size_t filled_ = 0;
  std::size_t scanned_ = 0;  // the bytes of whole lines
  std::size_t line_count_ = 0;
  std::size_t line_ = 0;
  bool unterminated_ = false;

  // The current row. Column c lies between entries c and c + 1: of front_ before the name, of back_ after it.
  const char* text_ = nullptr;
  const std::uint32_t* front_ = nullptr;
  const std::uint32_t* back_ = nullptr;
  std::uint32_t name_ = 0;
  std::string repaired_text_;
  std::vector<std::uint32_t> repaired_separators_;
  std::string pending_;  // the start of a record whose name holds a line break
  std::uint64_t pending_line_ = 0;

  std::array<CachedName, 1024> recent_names_{};
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, std::uint32_t, TextHash, std::equal_to<>> names_;
  Flaws flaws_;
};

// One message for each kind of flaw in a file's parts, naming the file and the first line.
Strings describe_flaws(const std::string& path, const Layout& layout, const std::vector<Flaws>& parts);

}  // namespace aorta::csv
