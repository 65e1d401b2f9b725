#pragma once

#include "core/recipe/node.hpp"

namespace aorta {

inline constexpr const char* port_placeholder = "{port}";
inline constexpr const char* artifacts_placeholder = "{artifact_dir}";

enum class Restart { round, trial, never };
constexpr auto names_of(Restart /*any*/) { return std::array{"round", "trial", "never"}; }

// Where a server is asked whether it is ready. Each part may hold {port}.
struct Endpoint {
  std::string host = "127.0.0.1";
  std::string port = port_placeholder;
  std::optional<std::string> target;  // of an HTTP request; without it, an open port will do
};

// A recipe's `service:`. Its command is each cell's own.
struct ServiceSettings {
  std::optional<Endpoint> endpoint;  // these must all say that it is ready
  std::optional<Regex> log;
  double timeout = 600;
  Restart restart = Restart::round;
  bool is_profiled = true;  // the profilers go around the server, and not the client
};

ServiceSettings read_service(const Node& root);

}  // namespace aorta
