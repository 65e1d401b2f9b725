#include "support/process_tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace aorta {
namespace {

struct CloseFolder {
  void operator()(DIR* folder) const { ::closedir(folder); }
};

std::vector<Descendant> all_processes() {
  std::vector<Descendant> links;
  const std::unique_ptr<DIR, CloseFolder> proc(::opendir("/proc"));
  while (const dirent* entry = proc ? ::readdir(proc.get()) : nullptr) {
    const auto pid = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (pid <= 0) continue;
    std::array<char, 1024> text{};
    (void)std::snprintf(text.data(), text.size(), "/proc/%d/stat", pid);
    const int fd = ::open(text.data(), O_RDONLY | O_CLOEXEC);
    if (fd < 0) continue;
    const auto size = ::read(fd, text.data(), text.size() - 1);
    ::close(fd);
    if (size <= 0) continue;
    text[static_cast<std::size_t>(size)] = '\0';
    // "pid (name) state parent group ...", where the name may hold anything.
    char* field = std::strrchr(text.data(), ')');
    if (field == nullptr || std::strlen(field) < 4) continue;
    const auto parent = static_cast<pid_t>(std::strtol(field + 3, &field, 10));
    const auto group = static_cast<pid_t>(std::strtol(field, &field, 10));
    constexpr int fields_before_ignored_signals = 27;
    for (int skipped = 0; skipped < fields_before_ignored_signals; ++skipped) (void)std::strtoull(field, &field, 10);
    links.push_back({pid, parent, group, std::strtoull(field, nullptr, 10)});
  }
  return links;
}

}  // namespace

std::vector<Descendant> descendants_of(pid_t root) {
  auto links = all_processes();
  std::ranges::sort(links, {}, &Descendant::parent);
  std::vector<Descendant> found;
  // The bound guards against a cycle, which reused ids could make while /proc is being read.
  for (std::size_t next = 0; next <= found.size() && next <= links.size(); ++next) {
    const auto parent = next == 0 ? root : found[next - 1].pid;
    for (auto link = std::ranges::lower_bound(links, parent, {}, &Descendant::parent);
         link != links.end() && link->parent == parent; ++link) {
      found.push_back(*link);
    }
  }
  return found;
}

void Recipients::add(const Descendant& process, int signal) {
  if ((process.ignored_signals >> (signal - 1) & 1U) == 0) pids_.push_back(process.pid);
}

bool Recipients::is_any_left(pid_t root) const {
  const auto living = descendants_of(root);
  return std::ranges::find_first_of(living, pids_, {}, &Descendant::pid) != living.end();
}

}  // namespace aorta
