#include "plugins/shared/csv/late_header.hpp"

#include <array>

#include "support/input_file.hpp"

namespace aorta::csv {
namespace {

constexpr std::size_t first_block_bytes = 1U << 14U;
constexpr std::size_t block_bytes = 1U << 20U;
constexpr std::size_t longest_header_bytes = 4U << 20U;

// Such files can be gigabytes.
bool starts_as_a_recording(std::string_view head) {
  const auto first_line = head.substr(0, head.find('\n'));
  const auto is_in = [](std::string_view text) { return [text](const char* sign) { return has_text(text, sign); }; };
  return std::ranges::any_of(std::array{"\"traceEvents\"", "\"schemaVersion\"", "\"ph\"", "\"rocprofiler-sdk-tool\""},
                             is_in(head)) ||
         std::ranges::any_of(
             std::array{"Kernel_Name", "KernelName", "_Timestamp", "BeginNs", "Start (", "Process Name"},
             is_in(first_line));
}

bool may_quote_a_table(const std::string& path) {
  const auto name = lower(without_compression_suffix(path));
  return std::ranges::any_of(std::array{".md", ".rst", ".html", ".tex", ".ipynb", ".py", ".sh", ".patch", ".diff"},
                             [&](const char* suffix) { return name.ends_with(suffix); });
}

}  // namespace

std::optional<Layout> find_late_header(const std::string& path, const Strings& words,
                                       const std::function<bool(Layout&)>& accept) {
  if (may_quote_a_table(path)) return std::nullopt;
  InputFile file(path);
  auto text = file.read(first_block_bytes);
  if (contains(text.substr(0, 256), '\0')) return std::nullopt;
  const bool is_last_block = starts_as_a_recording(text);
  std::uint64_t offset = 0;  // of the text
  std::uint64_t lines_before = 0;
  for (bool is_at_end = false; !is_at_end;) {
    const auto more = is_last_block ? "" : file.read(block_bytes);
    is_at_end = more.empty();
    text += more;
    // A progress bar is one line without end.
    const auto whole = is_at_end || text.size() > longest_header_bytes ? text.size() : text.rfind('\n') + 1;
    const auto lines = std::string_view(text).substr(0, whole);
    std::optional<Layout> first;
    for (const auto& word : words) {
      for (auto at = lines.find(word); at != std::string_view::npos; at = lines.find(word, lines.find('\n', at))) {
        const auto start = lines.find_last_of("\r\n", at) + 1;
        if (first && offset + start >= first->data_offset) break;
        auto layout = find_header(lines.substr(start, lines.find('\n', at) - start), accept);
        if (!layout) continue;
        layout->data_offset += offset + start;
        layout->header_line = lines_before + count_lines(lines.substr(0, start)) + 1;
        first = std::move(layout);
      }
    }
    if (first) return first;
    lines_before += count_lines(lines);
    offset += whole;
    text.erase(0, whole);
  }
  return std::nullopt;
}

}  // namespace aorta::csv
