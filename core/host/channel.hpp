#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

// Length-prefixed messages between aorta and its plugin worker. Each gives up if the other side is gone.
namespace aorta {

// Called with poll events when the socket is not ready; false gives up. Without one, calls block.
using SocketWaiter = std::function<bool(short events)>;

bool send_message(int socket, std::string_view message, const SocketWaiter& wait = {});
std::optional<std::string> receive_message(int socket, const SocketWaiter& wait = {});

}  // namespace aorta
