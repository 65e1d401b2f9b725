#include "core/trial/classify/kernel_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "support/console.hpp"
#include "support/process.hpp"

namespace aorta {

KernelLog::KernelLog() {
  const auto path = environment_value("AORTA_KERNEL_LOG").value_or("/dev/kmsg");
  file_ = UniqueFd(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (file_.is_open()) {
    ::lseek(file_.get(), 0, SEEK_END);
    return;
  }
  show_warning(
      text_of("cannot read the kernel log (dmesg) at {}: {}. GPU resets and faults will go unseen. That takes "
              "CAP_SYSLOG, and in a container --device /dev/kmsg. Or pass --disable-detector tier3.",
              path, std::strerror(errno)));
}

std::string KernelLog::read_new_lines() {
  constexpr std::size_t most_bytes = 4U << 20U;
  std::string lines;
  std::array<char, 8192> record;  // NOLINT(cppcoreguidelines-pro-type-member-init): read fills it, twice per trial.
  while (file_.is_open()) {
    const auto size = ::read(file_.get(), record.data(), record.size());
    if (size < 0 && errno == EPIPE) continue;  // older records were overwritten
    if (size <= 0) break;
    if (lines.size() < most_bytes) lines.append(record.data(), static_cast<std::size_t>(size));
  }
  return lines;
}

}  // namespace aorta
