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
    const char state = field[2];
    field += 3;
    std::array<std::uint64_t, 34> numbers{};  // by their place in proc(5)
    for (std::size_t place = 4; place < numbers.size(); ++place) numbers[place] = std::strtoull(field, &field, 10);
    // The state is that of the main thread, which others can outlive.
    const bool is_zombie = state == 'Z' && numbers[20] <= 1;
    links.push_back({.pid = pid,
                     .parent = static_cast<pid_t>(numbers[4]),
                     .group = static_cast<pid_t>(numbers[5]),
                     .session = static_cast<pid_t>(numbers[6]),
                     .is_zombie = is_zombie,
                     .ignored_signals = numbers[33]});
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

}  // namespace aorta
