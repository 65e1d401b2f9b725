#pragma once

#include <sys/socket.h>
#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <string_view>

namespace aorta {

// send and recv on a Unix socket, with up to three open files. Header-only, for the small program aorta-launch.

using DescriptorSpace = std::array<char, CMSG_SPACE(3 * sizeof(int))>;

inline ssize_t send_with_descriptors(int socket, std::string_view bytes, std::span<const int> files, int flags) {
  iovec part{const_cast<char*>(bytes.data()), bytes.size()};
  alignas(cmsghdr) DescriptorSpace control{};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  if (!files.empty()) {
    message.msg_control = control.data();
    message.msg_controllen = CMSG_SPACE(files.size_bytes());
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    *header = {.cmsg_len = CMSG_LEN(files.size_bytes()), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), files.data(), files.size_bytes());
  }
  return ::sendmsg(socket, &message, flags | MSG_NOSIGNAL);
}

// `files` stay as they are if none came.
inline ssize_t receive_with_descriptors(int socket, void* bytes, std::size_t size, std::span<int> files, int flags) {
  iovec part{bytes, size};
  alignas(cmsghdr) DescriptorSpace control{};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const auto count = ::recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC);
  if (const cmsghdr* header = count > 0 ? CMSG_FIRSTHDR(&message) : nullptr)
    std::memcpy(files.data(), CMSG_DATA(header), std::min(files.size_bytes(), header->cmsg_len - CMSG_LEN(0)));
  return count;
}

}  // namespace aorta
