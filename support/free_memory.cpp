#include "support/free_memory.hpp"

#include "support/files.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace aorta {
namespace {

std::optional<std::int64_t> number_in(const std::string& path, const char* pattern) {
  const auto text = try_read_file(path).value_or("");
  const auto match = Regex(pattern).search(text);
  return match ? parse_integer(match->groups[1].value_or("")) : std::nullopt;
}

}  // namespace

std::int64_t free_memory_bytes() {
  auto bytes = 1024 * number_in("/proc/meminfo", R"(MemAvailable:\s*(\d+))").value_or(0);
  const auto limit_by = [&](const std::string& folder, const char* most, const char* anonymous) {
    if (const auto limit = number_in(path_join(folder, most), R"(^(\d+))"))
      bytes = std::min(bytes, *limit - number_in(folder + "/memory.stat", anonymous).value_or(0));
  };
  for (const auto& line : split(try_read_file("/proc/self/cgroup").value_or(""), "\n")) {
    for (auto group = line.substr(line.rfind(':') + 1); group.starts_with('/');
         group = group == "/" ? "" : parent_folder(group)) {
      if (line.starts_with("0::")) limit_by("/sys/fs/cgroup" + group, "memory.max", R"((?m)^anon (\d+))");
      if (has_text(line, ":memory:"))
        limit_by("/sys/fs/cgroup/memory" + group, "memory.limit_in_bytes", R"((?m)^total_rss (\d+))");
    }
  }
  return bytes;
}

}  // namespace aorta
