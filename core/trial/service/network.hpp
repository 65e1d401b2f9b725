#pragma once

#include "core/recipe/service.hpp"

namespace aorta {

// One that no other server of this process has been given lately.
int free_port();

struct Readiness {
  bool is_listening = false;
  bool is_ready = false;
  std::string reason;  // why it is not
};

// Takes at most a few seconds.
Readiness ask_endpoint(const Endpoint& endpoint, int port);

}  // namespace aorta
