#pragma once

#include <sys/types.h>

#include <string>

#include "support/files.hpp"

namespace aorta {

// The descriptor on which a helper finds its end of the socket.
inline constexpr int helper_socket = 3;

// A child of ours on a socket. It has a session of its own, so Ctrl-C reaches only aorta.
class HelperProcess {
 public:
  HelperProcess(const std::string& program, Strings argv);
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  // Closes the socket and waits for the helper to leave.
  ~HelperProcess();

  pid_t pid() const { return pid_; }
  int socket() const { return socket_.get(); }
  bool has_ended() const;
  // Kills the helper's process group, and returns the helper's wait status.
  int kill();

 private:
  int reap();

  UniqueFd socket_;
  pid_t pid_ = -1;
};

// Whether this is one of our helpers.
bool is_helper(pid_t pid);

// "SIGSEGV"
std::string signal_name(int signal);

}  // namespace aorta
