#include "plugins/shared/chrome/reader.hpp"

#include "plugins/shared/copies.hpp"
#include "support/format.hpp"

namespace aorta::chrome {
namespace {

constexpr std::size_t block_bytes = 256U << 10U;  // stays in the second-level cache
constexpr std::size_t longest_event = 16U << 20U;

}  // namespace

Reader::Reader(const Outline& trace)
    : path_(trace.path),
      is_bare_list_(!contains(trace.header, '{')),
      file_(trace.path, trace.header.size()),
      offset_(trace.header.size()) {}

std::optional<std::uint64_t> Reader::next_block(std::string& block) {
  const std::lock_guard lock(file_mutex_);
  auto size = carried_.size();
  block.resize(std::max(block.size(), size));
  std::ranges::copy(carried_, block.begin());
  auto cut = std::string::npos;
  while (cut == std::string::npos) {
    const auto wanted = std::max(block_bytes, size);
    block.resize(size + wanted + padding);
    const auto count = file_.read(block.data() + size, wanted);
    size += count;
    std::fill_n(block.data() + size, padding, '\0');
    cut = count < wanted ? size : last_event_start({block.data(), size});
    if (cut == std::string::npos && size > longest_event) cut = size;
  }
  carried_.assign(block, cut, size - cut);
  block.resize(cut + padding);
  std::fill_n(block.data() + cut, padding, '\0');
  return cut > 0 ? std::optional(std::exchange(offset_, offset_ + cut)) : std::nullopt;
}

void Reader::scan_block(std::string& block, std::uint64_t offset, const EventHandler& handle) {
  const auto text = std::string_view(block).substr(0, block.size() - padding);
  // A file system that lost a write leaves zeros in its place.
  for (std::size_t from = 0; from < text.size();) {
    const auto to = std::min(text.find('\0', from), text.size());
    const auto after_hole = std::min(text.find_first_not_of('\0', to), text.size());
    const auto outcome = scan_events(text.substr(from, to - from), handle);
    const std::lock_guard lock(mutex_);
    events_ += outcome.events;
    is_closed_ |= outcome.list_end.has_value();

    unreadable_ += outcome.unreadable;
    if (outcome.unreadable > 0)
      first_unreadable_ = std::min(first_unreadable_, offset + from + outcome.first_unreadable);
    if (outcome.list_end) return;
    if (after_hole > to) first_zero_ = std::min(first_zero_, offset + to);
    zero_bytes_ += after_hole - to;
    from = after_hole + std::min(first_event_start(text.substr(after_hole)), text.size() - after_hole);
  }
}

void Reader::read(const EventHandler& handle) {
  std::string block;
  while (const auto offset = next_block(block)) scan_block(block, *offset, handle);
}

std::string Reader::place(std::uint64_t offset) const {
  InputFile file(path_);
  std::uint64_t line = 1;
  for (auto left = offset; left > 0; left -= std::min<std::uint64_t>(left, block_bytes))
    line += count_lines(file.read(std::min<std::uint64_t>(left, block_bytes)));
  return text_of("{}:{}", path_, line);
}

Strings Reader::losses() const {
  Strings messages;
  // The format lets a bare list stay open.
  const bool is_cut = file_.is_damaged() || (!is_closed_ && !is_bare_list_);
  if (zero_bytes_ > 0) {
    messages.push_back(text_of(
        "{}: {} bytes from byte {} on are zeros, as after a crash or on a full disk; the events there are missing",
        place(first_zero_), zero_bytes_, first_zero_));
  } else if (unreadable_ > (is_cut ? 1 : 0)) {
    messages.push_back(text_of("{}: {} skipped, the first at byte {}: the text is not JSON, or one event is over {} MB",
                               place(first_unreadable_), count_of(unreadable_, "event"), first_unreadable_,
                               longest_event >> 20U));
  }
  if (is_cut) {
    messages.push_back(
        text_of("{}: the JSON is cut short, as when the program is killed while it writes; later events are missing",
                place(offset_)));
  }
  return messages;
}

aorta_name Names::of(std::string_view escaped) {
  if (const auto known = known_.find(escaped); known != known_.end()) return known->second;
  const auto text = unescape(escaped);
  const auto name =
      trim(text).empty() ? 0 : sink_.intern(kind_ == AORTA_KIND_COPY ? copy_direction(text) : text, kind_);
  known_.emplace(escaped, name);
  return name;
}

}  // namespace aorta::chrome
