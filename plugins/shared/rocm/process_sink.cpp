#include "plugins/shared/rocm/process_sink.hpp"

#include "plugins/shared/copies.hpp"
#include "support/format.hpp"
#include "support/text.hpp"

namespace aorta::rocm {

void FlawLog::add(const sdk::Call& call, const Strings& messages, std::uint64_t rows, bool lost_kernels) {
  constexpr std::size_t most_messages = 20;
  const std::lock_guard lock(mutex_);
  if (messages_ >= most_messages) {
    ++further_files_;
    further_rows_ += rows;
    further_loss_ |= lost_kernels;
    return;
  }
  messages_ += messages.size();
  for (const auto& message : messages) lost_kernels ? call.warn_of_loss(message) : call.warn(message);
}

void FlawLog::finish(const sdk::Call& call) const {
  if (further_files_ == 0) return;
  const auto message = text_of("{} in {} also skipped or flawed; analyze a file alone for its lines and causes",
                               count_of(further_rows_, "row"), count_of(further_files_, "more file"));
  further_loss_ ? call.warn_of_loss(message) : call.warn(message);
}

void ProcessSink::report_flaws(const Strings& messages, std::uint64_t rows, bool lost_kernels) const {
  FlawLog own;
  if (!messages.empty()) (flaws_ != nullptr ? *flaws_ : own).add(call_, messages, rows, lost_kernels);
}

void ProcessSink::report_skipped(const std::string& path, std::uint64_t count, const char* noun) const {
  if (count == 0) return;
  report_flaws({text_of("{}: {} skipped: the name or the times are missing or unsound", path, count_of(count, noun))},
               count);
}

aorta_name ProcessSink::intern(const std::string& text, std::uint32_t kind) const {
  if (trim(text).empty()) return blank_name;
  if (kind != AORTA_KIND_KERNEL) return sink_.intern(kind == AORTA_KIND_COPY ? copy_direction(text) : text, kind);
  // Text that went through a web page has no-break spaces, and no kernel's name does.
  const auto name = replace_all(text, "\xC2\xA0", " ");
  if (trim(name).empty()) return blank_name;
  return trim(name) == "<barrier packet>" ? not_a_kernel : sink_.intern(name, kind);
}

const sdk::Process& ProcessSink::process(std::uint64_t pid, const std::string& host) {
  auto info = info_;
  if (pid != 0) info.pid = pid;
  if (!host.empty()) info.host = host;
  const std::lock_guard lock(mutex_);
  return processes_.try_emplace({info.host, info.pid}, sink_, info).first->second;
}

const sdk::Process& ProcessSink::process_of_guid(std::string_view guid) {
  auto info = info_;
  info.pid = 0;
  const std::lock_guard lock(mutex_);
  return processes_.try_emplace({std::string(guid), 0}, sink_, info).first->second;
}

void set_launch_shape(aorta_dispatch& dispatch, std::size_t axis, std::uint64_t grid_items, std::uint64_t workgroup) {
  dispatch.block[axis] = static_cast<std::uint32_t>(workgroup);
  dispatch.grid[axis] = workgroup > 0 ? static_cast<std::uint32_t>((grid_items + workgroup - 1) / workgroup) : 0;
}

std::int32_t device_of_copy(std::string_view direction, std::int32_t source, std::int32_t destination) {
  return has_text(direction, "TO_HOST") ? source : destination;
}

std::uint32_t kind_of_domain(std::string_view domain) {
  return has_text(domain, "MARKER") || has_text(domain, "marker") || has_text(domain, "ROCTX") ? AORTA_KIND_MARKER
                                                                                               : AORTA_KIND_API_CALL;
}

}  // namespace aorta::rocm
