#include "core/host/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>

#include "support/descriptors.hpp"

namespace aorta {
namespace {

// The tag tells a header from whatever a broken plugin may have written to the socket.
struct MessageHeader {
  std::uint32_t tag = 0x74726F61;
  Callback callback = Callback::load;
  std::uint64_t size = 0;
};

bool should_retry(const SocketWaiter& wait, short events) {
  return errno == EINTR || (errno == EAGAIN && wait && wait(events));
}

bool receive_exactly(int socket, char* data, std::size_t size, UniqueFd& file, const SocketWaiter& wait) {
  while (size > 0) {
    std::array<int, 1> sent{-1};
    const auto count = receive_with_descriptors(socket, data, size, sent, wait ? MSG_DONTWAIT : 0);
    if (sent[0] >= 0) file = UniqueFd(sent[0]);
    if (count == 0 || (count < 0 && !should_retry(wait, POLLIN))) return false;
    if (count < 0) continue;
    data += count;
    size -= static_cast<std::size_t>(count);
  }
  return true;
}

}  // namespace

bool send_message(int socket, Callback callback, std::string_view text, int file, const SocketWaiter& wait) {
  const MessageHeader header{.callback = callback, .size = text.size()};
  // One write for a small message, so that the reader wakes once.
  constexpr std::size_t first_part = 65536;
  std::string head(reinterpret_cast<const char*>(&header), sizeof header);
  head.append(text.substr(0, first_part));
  for (std::string_view part : {std::string_view(head), text.substr(head.size() - sizeof header)}) {
    while (!part.empty()) {
      const auto count = send_with_descriptors(socket, part, {&file, file >= 0 ? 1U : 0U}, wait ? MSG_DONTWAIT : 0);
      if (count < 0 && !should_retry(wait, POLLOUT)) return false;
      if (count <= 0) continue;
      part.remove_prefix(static_cast<std::size_t>(count));
      file = -1;
    }
  }
  return true;
}

std::optional<Message> receive_message(int socket, const SocketWaiter& wait) {
  MessageHeader header;
  UniqueFd file;
  if (!receive_exactly(socket, reinterpret_cast<char*>(&header), sizeof header, file, wait)) return std::nullopt;
  if (header.tag != MessageHeader().tag) return std::nullopt;
  std::string text(header.size, '\0');
  if (!receive_exactly(socket, text.data(), text.size(), file, wait)) return std::nullopt;
  return Message{header.callback, std::move(text), std::move(file)};
}

}  // namespace aorta
