#include "core/host/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>

namespace aorta {
namespace {

// The tag tells a header from whatever a broken plugin may have written to the socket.
struct MessageHeader {
  std::uint64_t tag = 0x6174726F61;
  std::uint64_t size = 0;
};

bool should_retry(const SocketWaiter& wait, short events) {
  return errno == EINTR || (errno == EAGAIN && wait && wait(events));
}

bool receive_exactly(int socket, char* data, std::size_t size, const SocketWaiter& wait) {
  while (size > 0) {
    const auto count = ::recv(socket, data, size, wait ? MSG_DONTWAIT : 0);
    if (count == 0 || (count < 0 && !should_retry(wait, POLLIN))) return false;
    if (count < 0) continue;
    data += count;
    size -= static_cast<std::size_t>(count);
  }
  return true;
}

}  // namespace

bool send_message(int socket, std::string_view message, const SocketWaiter& wait) {
  const MessageHeader header{.size = message.size()};
  // One write for a small message, so that the reader wakes once.
  constexpr std::size_t first_part = 65536;
  std::string head(reinterpret_cast<const char*>(&header), sizeof header);
  head.append(message.substr(0, first_part));
  for (std::string_view part : {std::string_view(head), message.substr(head.size() - sizeof header)}) {
    while (!part.empty()) {
      const auto count = ::send(socket, part.data(), part.size(), MSG_NOSIGNAL | (wait ? MSG_DONTWAIT : 0));
      if (count < 0 && !should_retry(wait, POLLOUT)) return false;
      if (count > 0) part.remove_prefix(static_cast<std::size_t>(count));
    }
  }
  return true;
}

std::optional<std::string> receive_message(int socket, const SocketWaiter& wait) {
  MessageHeader header;
  if (!receive_exactly(socket, reinterpret_cast<char*>(&header), sizeof header, wait)) return std::nullopt;
  if (header.tag != MessageHeader().tag) return std::nullopt;
  std::string message(header.size, '\0');
  if (!receive_exactly(socket, message.data(), message.size(), wait)) return std::nullopt;
  return message;
}

}  // namespace aorta
