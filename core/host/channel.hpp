#pragma once

#include <functional>

#include "core/host/info.hpp"
#include "support/files.hpp"

namespace aorta {

// Length-prefixed messages between aorta and its plugin worker. Each gives up if the other side is gone.

// Called with poll events when the socket is not ready; false gives up. Without one, calls block.
using SocketWaiter = std::function<bool(short events)>;

struct Message {
  Callback callback;
  std::string text;
  UniqueFd file;  // if one was sent along
};

bool send_message(int socket, Callback callback, std::string_view text, int file = -1, const SocketWaiter& wait = {});
std::optional<Message> receive_message(int socket, const SocketWaiter& wait = {});

}  // namespace aorta
